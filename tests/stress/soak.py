#!/usr/bin/python3
"""Many clients at once, with good and bad requests mixed. Checks every answer, and that memory stays flat."""

import argparse
import gzip
import json
import random
import re
import statistics
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "end_to_end"))

import numpy as np
from harness import Server
from serving import (
    assert_problem,
    connect,
    head,
    job_result,
    model,
    read_reply,
    sha256,
    unfinished_files,
    upload_files,
    wait_until,
    weights,
)

COUNTS = [64, 1000, 20_000, 300_000]
ALLOWED_GROWTH = 1.25  # From the run's middle third to its last,
ALLOWED_NOISE = 16 << 20  # and this many bytes besides.


class Busy(Exception):
    """A 503, which is allowed."""


def answered(reply):
    if reply.status == 503:
        assert "Retry-After" in reply.headers
        raise Busy
    return reply


def assert_statistics(tensor, values):
    stats = tensor["stats"]
    assert (np.float32(stats["min"]), np.float32(stats["max"])) == (values.min(), values.max())
    assert abs(stats["std"] - values.std(dtype=float)) <= 1e-5 * stats["std"]


class Client:
    """Each method named `ask_*` makes one kind of request, and checks its answer."""

    def __init__(self, server, stored, seed):
        self.server, self.stored, self.chance = server, stored, random.Random(seed)

    def request(self, *arguments):
        return answered(self.server.request(*arguments))

    def ask_statistics(self, path, values):
        assert_statistics(self.request("GET", f"{path}/tensors").json["tensors"][0], values)

    def ask_preview(self, path, values):
        offset = self.chance.randrange(values.size)
        reply = self.request(
            "GET", f"{path}/tensors/0/values?offset={offset}&limit=200", None, {"Accept-Encoding": "gzip"}
        )
        body = gzip.decompress(reply.body) if "Content-Encoding" in reply.headers else reply.body
        assert np.array_equal(np.float32(json.loads(body)["values"]), values[offset : offset + 200])

    def ask_export(self, path, values):
        assert np.array_equal(self.request("GET", f"{path}/tensors/0/values?format=npy").array, values)

    def ask_quantization(self, path, values):
        (result,) = self.request("POST", f"{path}/quantize", {"schemes": ["float16"]}).json["results"]
        expected = np.abs(values - values.astype(np.float16)).max()
        assert abs(result["tensors"][0]["max_error"] - expected) <= 1e-5 * expected

    def ask_as_job(self, path, values):
        accepted = self.request("GET", f"{path}/report", None, {"Prefer": "respond-async"})
        assert_statistics(job_result(self.server, accepted).json["tensors"][0], values)
        assert self.request("DELETE", accepted.headers["Location"]).status == 204

    def ask_upload_and_delete(self, _, values):
        recipe = self.chance.getrandbits(48), values.size
        content = model(*recipe)
        reply = answered(
            self.server.upload(content) if self.chance.random() < 0.5 else upload_files(self.server, {"m": content})
        )
        assert (reply.status, reply.json["id"]) == (201, sha256(content)), reply.body
        assert_statistics(reply.json["tensors"][0], weights(*recipe))
        path = reply.headers["Location"]
        assert [self.request(method, path).status for method in ("GET", "DELETE", "GET")] == [200, 204, 404]

    def ask_bad_upload(self, *_):
        assert_problem(answered(self.server.upload(model(1)[: -self.chance.randint(1, 200)])), 422)
        assert_problem(answered(self.server.upload(b"<!DOCTYPE html>")), 415)

    def ask_bad_request(self, path, _):
        assert_problem(self.request("GET", f"{path}/tensors?limit=-1"), 400)
        assert_problem(self.request("PATCH", path), 405)
        with connect(self.server, b"\xff" * self.chance.randint(1, 100) + b"\r\n\r\n") as link:
            assert_problem(read_reply(link), 400)

    def ask_and_leave(self, path, _):
        connect(self.server, head("PUT", "/v1/upload/m", "Content-Length: 100000") + bytes(5000)).close()
        connect(self.server, head("GET", f"{path}/tensors/0/values?format=csv")).close()

    def run(self, deadline):
        kinds, done = [name for name in dir(self) if name.startswith("ask_")], Counter()
        while time.monotonic() < deadline:
            kind = self.chance.choice(kinds)
            try:
                getattr(self, kind)(*self.chance.choice(self.stored))
                done[kind.removeprefix("ask_")] += 1
            except Busy:
                done["503"] += 1
        return done


def heap_bytes(server):
    return int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1]) << 10


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seconds", type=int, nargs="?", default=300)
    parser.add_argument("--clients", type=int, default=256)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as data_dir, Server(data_dir, "--log-level", "error") as server:
        stored = [(server.store(model(count, count)), weights(count, count)) for count in COUNTS]
        deadline, heap = time.monotonic() + arguments.seconds, []
        with ThreadPoolExecutor(arguments.clients) as pool:
            clients = [pool.submit(Client(server, stored, seed).run, deadline) for seed in range(arguments.clients)]
            while time.monotonic() < deadline or len(heap) < 3:
                heap.append(heap_bytes(server))
                time.sleep(0.2)
            done = sum((client.result() for client in clients), Counter())
        wait_until(lambda: not unfinished_files(data_dir))
        statuses = set(re.findall(r'status="(5\d\d)"', server.get("/metrics").body.decode()))
        assert statuses <= {"503"}, server.log
    thirds = [statistics.median(third) for third in np.array_split(heap, 3)]
    print(f"{sum(done.values())} exchanges, all right: {dict(done)}")
    print("heap in MiB, by third of the run:", *(f"{third / 2**20:.0f}" for third in thirds))
    assert thirds[2] <= ALLOWED_GROWTH * thirds[1] + ALLOWED_NOISE, "memory grew"


if __name__ == "__main__":
    main()
