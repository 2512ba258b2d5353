#!/usr/bin/python3
"""Times every feature through the command line and through HTTP, on every kind of input, and prints Markdown tables.

A cell is the best time in milliseconds and, in brackets, that time over a bare read of the same bytes: the model's
for a feature of the whole model, and its largest weight's for a feature of one tensor. The command line is timed as a
whole process. Over HTTP the model is stored first, and each timed request is the first of its kind.
"""

import argparse
import ctypes
import fnmatch
import json
import mmap
import os
import shlex
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "end_to_end"))
import numpy as np  # noqa: E402
from harness import BINARY, ROOT, Server, cli_json  # noqa: E402
from matrix_inputs import write_inputs  # noqa: E402

SCHEME = "int4:group=32"
BY_COLUMN = "int8:axis=-1"


@dataclass
class Feature:
    command: str  # After the binary. {model} is a path and {tensor} an index.
    path: str  # After /v1/models/{id}.
    body: dict | None = None
    of_one_tensor: bool = False


FEATURES = {
    "upload": Feature("id {model}", ""),
    "report": Feature("stats {model}", "/report"),
    "values": Feature("values {model} {tensor} --limit 1000", "/tensors/{tensor}/values?limit=1000", None, True),
    "export": Feature("values {model} {tensor} --format npy", "/tensors/{tensor}/values?format=npy", None, True),
    "slice": Feature(
        "values {model} {tensor} --slice ::2 --format npy", "/tensors/{tensor}/values?slice=::2&format=npy", None, True
    ),
    "distribution": Feature("stats {model} --distribution", "/report?distribution=true"),
    "tensor": Feature("tensor {model} {tensor}", "/tensors/{tensor}?bins=100", None, True),
    "channels": Feature("channels {model} {tensor} --axis -1", "/tensors/{tensor}/channels?axis=-1", None, True),
    "heatmap": Feature("heatmap {model} {tensor}", "/tensors/{tensor}/heatmap.png", None, True),
    "quantize": Feature(f"quantize {{model}} --scheme {SCHEME}", "/quantize", {"schemes": [SCHEME]}),
    "by column": Feature(f"quantize {{model}} --scheme {BY_COLUMN}", "/quantize", {"schemes": [BY_COLUMN]}),
    "plan": Feature("plan {model} --bits 12", "/plan", {"bits_per_value": 12}),
    "diff": Feature("diff {model} {model}", "/diff/{id}"),
    "check": Feature("check {model}", "/check", {}),
    "graph": Feature("graph {model}", "/graph"),
}


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def run(command):
    """Status 1 is a verdict, not a fault."""
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    if done.returncode not in (0, 1):
        raise SystemExit(f"{shlex.join(command)}: {done.stderr.decode()}")


def bare_read_seconds(path):
    """Maps the file and has every core compare its share with itself: one read, at the C library's full speed."""
    memcmp = ctypes.CDLL(None).memcmp
    memcmp.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t]

    def read(pool):
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as mapped:
            start, size = np.frombuffer(mapped, np.uint8).ctypes.data, len(mapped)
            step = 16 << 20
            compare = lambda at: memcmp(start + at, start + at, min(step, size - at))  # noqa: E731
            list((pool.map if size > step else map)(compare, range(0, size, step)))

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return min(seconds(lambda: read(pool)) for _ in range(4))


class Subject:
    """One input, with what the features need to know about it."""

    def __init__(self, path, runs):
        report = cli_json("stats", path)
        largest = max(report["tensors"], key=lambda tensor: (tensor["role"] == "weight", tensor["count"]))
        self.path, self.runs = path, runs
        has_weights = largest["role"] == "weight"
        self.has_subject = {"graph": report["graphs"] > 0} | dict.fromkeys(
            ["quantize", "by column", "plan"], has_weights
        )
        self.fields = {"model": str(path), "tensor": largest["index"]}
        self.bare = bare_read_seconds(path)
        self.tensor_share = largest["bytes"] / report["bytes"]

    def applies(self, feature):
        return self.has_subject.get(feature, True)

    def time_command(self, template):
        command = [word.format(**self.fields) for word in shlex.split(template)]
        return min(seconds(lambda: run(command)) for _ in range(self.runs))

    def time_requests(self, features):
        best = {}
        for _ in range(self.runs):
            with (
                tempfile.TemporaryDirectory(
                    dir=self.path.parent if os.access(self.path.parent, os.W_OK) else None
                ) as store,
                Server(store) as server,
            ):
                for name, taken in self.requests(server, features):
                    best[name] = min(taken, best.get(name, taken))
        return best

    def requests(self, server, features):
        def curl(path, *arguments):
            command = ["curl", "-sSfg", "-o", os.devnull, "-w", "%{time_total}", *arguments, server.url + path]
            return float(subprocess.check_output(command))

        yield "upload", curl("/v1/upload/", "-T", self.path)
        model = server.get("/v1/models").json["models"][0]["id"]
        for name in filter(self.applies, features):
            feature = FEATURES[name]
            if feature.path:
                body = () if feature.body is None else ("-d", json.dumps(feature.body))
                yield name, curl(f"/v1/models/{model}" + feature.path.format(id=model, **self.fields), *body)

    def cell(self, feature, taken):
        if taken is None:
            return ""
        bare = self.bare * (self.tensor_share if FEATURES[feature].of_one_tensor else 1)
        # Below a millisecond, the ratio would only measure the fixed cost of a process or a request.
        return milliseconds(taken) + (f" ({taken / bare:.1f})" if bare > 1e-3 and feature != "values" else "")


def milliseconds(taken):
    return f"{taken * 1e3:.{1 if taken < 0.01 else 0}f}"


def print_table(title, columns, rows):
    print(f"\n### {title}\n\n| " + " | ".join(columns) + " |\n|" + " --- |" * len(columns), flush=True)
    for row in rows:
        print("| " + " | ".join(row) + " |", flush=True)


def command_rows(subjects, features):
    for name, subject in subjects.items():
        times = [
            subject.time_command(f"{shlex.quote(BINARY)} {FEATURES[f].command} --json") if subject.applies(f) else None
            for f in features
        ]
        yield [name, milliseconds(subject.bare), *map(subject.cell, features, times)]


def request_rows(subjects, features):
    for name, subject in subjects.items():
        times = subject.time_requests(features)
        yield [name, *(subject.cell(feature, times.get(feature)) for feature in features)]


def peer_rows(subjects, peers):
    for peer, feature, inputs, template in peers:
        for name in fnmatch.filter(subjects, inputs):
            ours = subjects[name].time_command(f"{shlex.quote(BINARY)} {FEATURES[feature].command} --json")
            theirs = subjects[name].time_command(template)
            yield [peer, feature, name, milliseconds(ours), milliseconds(theirs), f"{theirs / ours:.1f}x"]


def main():
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument("models", nargs="*", type=Path, help="model files to add, such as real ones from a hub")
    options.add_argument("--inputs", nargs="+", default=["*"], metavar="GLOB", help="which of the built-in inputs")
    options.add_argument("--features", nargs="+", default=list(FEATURES), choices=FEATURES, metavar="FEATURE")
    options.add_argument("--interfaces", nargs="*", default=["cli", "http"], choices=["cli", "http"])
    options.add_argument("--runs", type=int, default=3)
    options.add_argument("--folder", type=Path, default=ROOT / "build" / "bench-inputs", help="the inputs take 9 GB")
    options.add_argument(
        "--peer",
        nargs=4,
        action="append",
        default=[],
        metavar=("NAME", "FEATURE", "GLOB", "COMMAND"),
        help="another program's command for a feature, with {model}, to time beside ours on the matching inputs",
    )
    args = options.parse_args()

    paths = write_inputs(args.folder, lambda name: any(fnmatch.fnmatch(name, glob) for glob in args.inputs))
    paths |= {str(path): path.absolute() for path in args.models}
    subjects = {name: Subject(path, args.runs) for name, path in paths.items()}
    if "cli" in args.interfaces:
        columns = ["id" if feature == "upload" else feature for feature in args.features]
        print_table("Command line", ["input", "bare read", *columns], command_rows(subjects, args.features))
    if "http" in args.interfaces:
        print_table("HTTP", ["input", *args.features], request_rows(subjects, args.features))
    if args.peer:
        print_table("Peers", ["peer", "feature", "input", "ours", "theirs", "ratio"], peer_rows(subjects, args.peer))


if __name__ == "__main__":
    main()
