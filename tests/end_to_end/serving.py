"""What the tests of the server itself share: models of a chosen size, raw sockets, and waiting."""

import hashlib
import http.client
import json
import os
import re
import socket
import time
from pathlib import Path

import numpy as np
from harness import Reply, safetensors

BOUNDARY = "----a-boundary"


def weights(seed, count=64):
    return np.random.default_rng(seed).standard_normal(count, np.float32)


def model(seed, count=64):
    return safetensors({"w": weights(seed, count)})


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def sharded(seed):
    """The files of a model in two shards, by name."""
    index = {"weight_map": {"a": "one.safetensors", "b": "two.safetensors"}}
    return {
        "model.safetensors.index.json": json.dumps(index).encode(),
        "one.safetensors": safetensors({"a": weights(seed)}),
        "two.safetensors": safetensors({"b": weights(seed + 1)}),
    }


def hollow_model(path, size=8 << 30):
    """A model of zeros that takes no disk space, and seconds to read."""
    header = json.dumps({"w": {"dtype": "F64", "shape": [size // 8], "data_offsets": [0, size]}}).encode().ljust(248)
    Path(path).write_bytes(len(header).to_bytes(8, "little") + header)
    os.truncate(path, 256 + size)
    return path


def form(files=(), fields=()):
    """The body and headers of a multipart request. `files` holds (field, file name, content)."""
    parts = [(f'name="{name}"', text.encode()) for name, text in fields]
    parts += [(f'name="{field}"; filename="{name}"', content) for field, name, content in files]
    body = b"".join(
        f"--{BOUNDARY}\r\nContent-Disposition: form-data; {names}\r\n\r\n".encode() + content + b"\r\n"
        for names, content in parts
    )
    return body + f"--{BOUNDARY}--\r\n".encode(), {"Content-Type": f"multipart/form-data; boundary={BOUNDARY}"}


def upload_files(server, files, query=""):
    return server.request("POST", f"/v1/models{query}", *form(("file", *item) for item in files.items()))


WAYS = {
    "put": lambda server, content: server.upload(content, "a b.bin"),
    "post": lambda server, content: server.request("POST", "/v1/models?name=a+b.bin", content),
    "chunked": lambda server, content: server.request(
        "PUT", "/v1/upload/a%20b.bin", (content[i : i + 100_003] for i in range(0, len(content), 100_003))
    ),
    "multipart": lambda server, content: upload_files(server, {"a b.bin": content}),
}


def connect(server, sent=b""):
    link = socket.create_connection(("127.0.0.1", server.port), timeout=60)
    link.sendall(sent)
    return link


def head(method, path, *headers):
    return "\r\n".join([f"{method} {path} HTTP/1.1", "Host: localhost", *headers, "", ""]).encode()


def read_reply(link):
    reply = http.client.HTTPResponse(link)
    reply.begin()
    return Reply(reply.status, reply.headers, reply.read())


def half_upload(server, content):
    """A connection that has sent half of `content`, of which the server has written some."""
    link = connect(
        server, head("PUT", "/v1/upload/m", f"Content-Length: {len(content)}") + content[: len(content) // 2]
    )
    wait_until(lambda: any(size > 0 for size in unfinished_files(server.data_dir).values()))
    return link


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result


def metric(server, name):
    found = re.search(rf"^weighbridge_{re.escape(name)} (\S+)$", server.get("/metrics").body.decode(), re.M)
    return float(found[1]) if found else 0


def files_under(folder):
    """Sizes by relative path. Files may vanish meanwhile."""
    sizes = {}
    for parent, _, names in os.walk(folder):
        for name in names:
            path = Path(parent, name)
            try:
                sizes[str(path.relative_to(folder))] = path.stat().st_size
            except FileNotFoundError:
                continue
    return sizes


def unfinished_files(data_dir):
    return {name: size for name, size in files_under(Path(data_dir, "tmp")).items() if not name.endswith("/alive")}


def assert_empty_store(data_dir):
    assert {name for name in files_under(data_dir) if not name.endswith("/alive")} == {"format", "lock"}


def assert_problem(reply, status, *words):
    assert reply.status == status, reply.body
    assert reply.headers["Content-Type"] == "application/problem+json"
    assert reply.json["status"] == status
    assert reply.json["title"]
    for word in words:
        assert word in reply.json["detail"]


def assert_holds(server, path, values):
    """The model at `path` has one tensor, with these values."""
    reply = server.get(f"{path}/tensors/0/values?format=npy")
    assert reply.status == 200, reply.body
    np.testing.assert_array_equal(reply.array, values)


def listed(server):
    return server.get("/v1/models").json["models"]


def job_result(server, accepted):
    assert accepted.status == 202, accepted.body

    def finished():
        reply = server.get(accepted.headers["Location"])
        return None if reply.status == 202 else reply

    return wait_until(finished)
