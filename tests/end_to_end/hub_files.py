"""Writers for GGUF, NumPy, PyTorch and archives, and readers of what Weighbridge makes of them."""

import io
import json
import pickle
import struct
import sys
import tarfile
import types
import zipfile
from dataclasses import dataclass

import numpy as np
from harness import cli


def write_tree(root, files):
    """`files` maps relative paths to bytes, or to what is saved as JSON."""
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return root


def zipped(files, method=zipfile.ZIP_STORED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def tarred(files, compression="", links=()):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode=f"w:{compression}") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
        for name, target, kind in links:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = kind, target
            archive.addfile(member)
    return out.getvalue()


def npy(array, version=None):
    out = io.BytesIO()
    np.lib.format.write_array(out, np.asanyarray(array), version)
    return out.getvalue()


def gguf(tensors, keys=None, order="<", alignment=32, version=3):
    """`tensors` maps names to (type id, row-major shape, bytes). Keys are NumPy scalars and arrays, text, or lists."""
    type_ids = {"u1": 0, "i1": 1, "u2": 2, "i2": 3, "u4": 4, "i4": 5, "f4": 6, "b1": 7, "u8": 10, "i8": 11, "f8": 12}

    def pack(layout, *numbers):
        return struct.pack(order + layout, *numbers)

    def typed(value):
        if isinstance(value, str):
            return 8, pack("Q", len(value.encode())) + value.encode()
        if isinstance(value, np.generic):
            return type_ids[value.dtype.str[1:]], np.array(value, value.dtype.newbyteorder(order)).tobytes()
        items = [typed(item) for item in value]
        return 9, pack("IQ", items[0][0], len(items)) + b"".join(data for _, data in items)

    head, data = b"GGUF" + pack("IQQ", version, len(tensors), len(keys or {})), b""
    for key, value in (keys or {}).items():
        kind, encoded = typed(value)
        head += typed(key)[1] + pack("I", kind) + encoded
    for name, (kind, shape, content) in tensors.items():
        data += bytes(-len(data) % alignment)
        head += typed(name)[1] + pack(f"I{len(shape)}QIQ", len(shape), *reversed(shape), kind, len(data))
        data += content
    return head + bytes(-len(head) % alignment) + data


def named(path):
    """Something that Python's pickler writes as the global `path`, with no such library installed."""
    module, name = path.rsplit(".", 1)
    words = module.split(".")
    for length in range(1, len(words) + 1):
        sys.modules.setdefault(".".join(words[:length]), types.ModuleType(".".join(words[:length])))
    return sys.modules[module].__dict__.setdefault(name, type(name, (), {"__module__": module}))


class Call:
    """Pickles as a call of `function`, then optionally a state."""

    def __init__(self, function, *arguments, state=None):
        self.reduced = (named(function), arguments, state)

    def __reduce__(self):
        return self.reduced


@dataclass(eq=False)
class Storage:
    array: np.ndarray
    kind: str = ""

    @property
    def torch_class(self):
        usual = {"f4": "Float", "f2": "Half", "f8": "Double", "i8": "Long", "i4": "Int", "i1": "Char", "u1": "Byte"}
        return named(f"torch.{self.kind or usual[self.array.dtype.str[1:]]}Storage")


def placed(view, storage):
    """The storage, offset, shape and strides of a NumPy `view` of `storage.array`."""
    offset = (view.ctypes.data - storage.array.ctypes.data) // view.itemsize
    return storage, offset, view.shape, tuple(stride // view.itemsize for stride in view.strides)


def tensor(view, storage=None, *flags):
    view = view if storage else np.array(view, order="C")
    return Call("torch._utils._rebuild_tensor_v2", *placed(view, storage or Storage(view)), False, {}, *flags)


def pickled(root, protocol=2):
    storages = {}

    class Pickler(pickle.Pickler):
        def persistent_id(self, item):
            if not isinstance(item, Storage):
                return None
            return "storage", item.torch_class, storages.setdefault(item, str(len(storages))), "cuda:0", item.array.size

    out = io.BytesIO()
    Pickler(out, protocol).dump(root)
    return out.getvalue(), {key: storage.array for storage, key in storages.items()}


def torch_records(root, protocol=2, name="data"):
    data, arrays = pickled(root, protocol)
    records = {f"m/{name}/{key}": array.tobytes() for key, array in arrays.items()}
    return {f"m/{name}.pkl": data, **records, "m/version": b"3\n"}


def torch_zip(root, protocol=2):
    return zipped(torch_records(root, protocol))


def torch_legacy(root, protocol=2):
    data, arrays = pickled(root, protocol)
    head = b"".join(pickle.dumps(item, protocol) for item in (0x1950A86A20F9469CFC6C, 1001, {"little_endian": True}))
    storages = b"".join(struct.pack("<Q", array.size) + array.tobytes() for array in arrays.values())
    return head + data + pickle.dumps(list(arrays), protocol) + storages


class Opened:
    """A model that the server accepted."""

    def __init__(self, server, content, name="model"):
        reply = server.upload(content, name)
        assert reply.status in (200, 201), reply.body
        self.server, self.report = server, reply.json
        self.tensors = {entry["name"]: entry for entry in self.report["tensors"]}
        self.derived = {entry["logical_name"]: entry for entry in self.report["tensors"] if "derived_from" in entry}

    def __getitem__(self, name):
        index = {**self.tensors, **self.derived}[name]["index"]
        return self.server.get(f"/v1/models/{self.report['id']}/tensors/{index}/values?format=npy").array


def refusal(server, content, status, name="model"):
    reply = server.upload(content, name)
    assert reply.status == status, reply.body[:500]
    return reply.json["detail"]


def complaint(*arguments):
    """What `stats` says of input that it refuses."""
    return cli("stats", *arguments, status=2).stderr.decode()


def assert_same(got, expected):
    assert got.shape == np.shape(expected)
    np.testing.assert_array_equal(got, expected)
