#!/usr/bin/python3
"""Times the server while it is busy: a large upload, and cached requests beside nginx and beside a large job."""

import argparse
import http.client
import os
import re
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "end_to_end"))
from harness import ROOT, Server  # noqa: E402
from matrix_inputs import write_inputs  # noqa: E402
from serving import form, head, read_reply, wait_until  # noqa: E402

NGINX_BINARY = "/usr/sbin/nginx"
NGINX = """
daemon off; master_process off; pid {folder}/pid; error_log stderr; events {{}}
http {{ access_log {folder}/access.log; server {{ listen 127.0.0.1:{port}; root {folder}; }} }}
"""


@contextmanager
def repeating(step):
    """Calls `step` over and over on another thread."""
    stop = threading.Event()

    def repeat():
        while not stop.is_set():
            step()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def framing(way, size):
    """What is sent before a file of `size` bytes, and after it."""
    if way == "chunked":
        return head("PUT", "/v1/upload/model", "Transfer-Encoding: chunked") + b"%x\r\n" % size, b"\r\n0\r\n\r\n"
    if way == "form":
        body, headers = form([("file", "model", b"\0")])
        before, after = body.split(b"\0")
        fields = f"Content-Type: {headers['Content-Type']}", f"Content-Length: {len(before) + size + len(after)}"
        return head("POST", "/v1/models", *fields) + before, after
    return head("PUT", f"/v1/{way}/model", f"Content-Length: {size}"), b""


def time_upload(server, path, way="upload"):
    waits, heaps = [], []
    link = http.client.HTTPConnection("127.0.0.1", server.port)

    def probe():
        start = time.perf_counter()
        link.request("GET", "/healthz")
        link.getresponse().read()
        waits.append(time.perf_counter() - start)
        heaps.append(int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1]))
        time.sleep(0.01)

    size = path.stat().st_size
    before, after = framing(way, size)
    with repeating(probe), socket.create_connection(("127.0.0.1", server.port)) as upload, path.open("rb") as file:
        start = time.perf_counter()
        upload.sendall(before)
        upload.sendfile(file)
        upload.sendall(after)
        sent = time.perf_counter()
        reply = read_reply(upload)
        answered = time.perf_counter()
    assert reply.status == (200 if way == "check" else 201), reply.body
    total, tail = answered - start, answered - sent
    print(f"{way}, {size / 2**30:.1f} GiB: {total:.2f} s, of which {tail * 1e3:.0f} ms after the last byte")
    print(f"meanwhile: heap at most {max(heaps) / 1024:.0f} MiB, /healthz at most {max(waits) * 1e3:.1f} ms")
    return reply.headers["Location"]


def wrk(url, connections):
    """Requests a second, and the 99th percentile as wrk prints it."""
    output = subprocess.check_output(["wrk", "-t1", f"-c{connections}", "-d4s", "--latency", url], text=True)
    assert "Non-2xx" not in output, output
    return float(re.search(r"Requests/sec:\s*(\S+)", output)[1]), re.search(r"99%\s*(\S+)", output)[1]


@contextmanager
def nginx_serving(content):
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        Path(folder, "tensor").write_bytes(content)
        Path(folder, "nginx.conf").write_text(NGINX.format(folder=folder, port=port))
        with subprocess.Popen([NGINX_BINARY, "-e", "stderr", "-c", f"{folder}/nginx.conf"]) as nginx:
            wait_until(lambda: os.path.exists(f"{folder}/pid"))
            try:
                yield f"http://127.0.0.1:{port}/tensor"
            finally:
                nginx.terminate()


def main():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("model", nargs="?", type=Path, help="by default 4 GiB of bfloat16")
    options.add_argument("--folder", type=Path, default=ROOT / "build" / "bench-inputs")
    options.add_argument("--only", choices=["upload", "chunked", "form", "check"], help="just send it, in this way")
    args = options.parse_args()
    path = args.model or write_inputs(args.folder, lambda name: name == "4 GiB")["4 GiB"]
    with tempfile.TemporaryDirectory() as store, Server(store) as server:
        model = time_upload(server, path, args.only or "upload")
        if args.only:
            return
        tensor = f"{model}/tensors/0"
        ours = wrk(server.url + tensor, 32)[0]
        print(f"cached tensor: {ours:.0f} requests/s")
        # Not installed for you: Debian's package also starts a server on port 80.
        if os.path.exists(NGINX_BINARY):
            with nginx_serving(server.get(tensor).body) as url:
                theirs = wrk(url, 32)[0]
            print(f"nginx, the same bytes: {theirs:.0f} requests/s, so ours is {ours / theirs:.2f}x")
        groups = iter(range(32, 1 << 20, 32))  # A new scheme each time, so that no result is cached.
        with repeating(
            lambda: server.request("POST", f"{model}/quantize", {"schemes": [f"int4:group={next(groups)}"]})
        ):
            print(f"beside a job over the whole model: 99th percentile {wrk(server.url + tensor, 8)[1]}")


if __name__ == "__main__":
    main()
