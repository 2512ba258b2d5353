"""Runs the built binary as a user would, and writes the files to give it."""

import http.client
import io
import json
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BINARY = os.environ.get("WEIGHBRIDGE_BINARY", str(ROOT / "build" / "weighbridge"))


def cli(*arguments, status=0, stdin=None, env=None):
    """The finished process, with its output as bytes."""
    command = [BINARY, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, input=stdin, env={**os.environ, **(env or {})}, timeout=300)
    assert done.returncode == status, done.stderr.decode(errors="replace") or done.stdout[:2000]
    return done


def cli_json(*arguments, **options):
    return json.loads(cli(*arguments, "--json", **options).stdout)


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def array(self):
        return np.load(io.BytesIO(self.body))


class Server:
    """`weighbridge serve` on a free loopback port."""

    def __init__(self, data_dir, *arguments, env=None, **popen_options):
        self.data_dir = Path(data_dir)
        self._log = tempfile.TemporaryFile()
        command = [BINARY, "serve", "--port", "0", "--data-dir", str(data_dir), *map(str, arguments)]
        self.process = subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
            env={**os.environ, **(env or {})},
            **popen_options,
        )
        for line in self.process.stdout:
            if ready := re.search(r"listening on http://.*:(\d+)", line):
                self.port = int(ready[1])
                self.url = f"http://127.0.0.1:{self.port}"
                return
        raise AssertionError(f"the server did not start: {self.log}")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    @property
    def log(self):
        return os.pread(self._log.fileno(), 1 << 26, 0).decode(errors="replace")

    def request(self, method, path, body=None, headers=None):
        headers = dict(headers or {})
        if isinstance(body, (dict, list)):
            body, headers["Content-Type"] = json.dumps(body), "application/json"
        link = http.client.HTTPConnection("127.0.0.1", self.port, timeout=300)
        try:
            link.request(method, path, body, headers)
            reply = link.getresponse()
            return Reply(reply.status, reply.headers, reply.read())
        finally:
            link.close()

    def get(self, path, headers=None):
        return self.request("GET", path, headers=headers)

    def upload(self, content, name="model.safetensors"):
        return self.request("PUT", f"/v1/upload/{quote(name)}", content)

    def store(self, content, name="model.safetensors"):
        """Uploads a model that must be accepted, and returns the path of its resource."""
        reply = self.upload(content, name)
        assert reply.status in (200, 201), reply.body
        return f"/v1/models/{reply.json['id']}"


@dataclass
class Stored:
    """A safetensors entry of a type that NumPy lacks."""

    dtype: str
    shape: tuple
    data: bytes


def bfloat16(values):
    """`values` cut to bfloat16: the entry to store, and what it then holds."""
    bits = np.asarray(values, np.float32).view(np.uint32) & 0xFFFF0000
    return Stored("BF16", bits.shape, (bits >> 16).astype("<u2").tobytes()), bits.view(np.float32)


def safetensors(tensors, metadata=None):
    header, data, offset = {"__metadata__": metadata} if metadata else {}, [], 0
    for name, tensor in tensors.items():
        if not isinstance(tensor, Stored):
            array = np.asarray(tensor)
            dtype = "BOOL" if array.dtype == bool else f"{array.dtype.kind.upper()}{8 * array.itemsize}"
            tensor = Stored(dtype, array.shape, array.tobytes())
        end = offset + len(tensor.data)
        header[name] = {"dtype": tensor.dtype, "shape": list(tensor.shape), "data_offsets": [offset, end]}
        data.append(tensor.data)
        offset = end
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    return b"".join([len(text).to_bytes(8, "little"), text, *data])
