"""Writers of ONNX and xmodel files, from the field numbers of their schemas."""

import struct

import numpy as np


def varint(number):
    number %= 1 << 64
    out = bytearray()
    while number > 127:
        out.append(number & 127 | 128)
        number >>= 7
    return bytes([*out, number])


def field(number, value):
    """An int is a varint, a float 32 bits, text and bytes are delimited, a list repeats and None is left out."""
    if value is None:
        return b""
    if isinstance(value, list):
        return b"".join(field(number, item) for item in value)
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    if isinstance(value, float):
        return varint(number << 3 | 5) + struct.pack("<f", value)
    data = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def message(fields):
    return b"".join(field(number, value) for number, value in fields.items())


def entries(mapping):
    return [message({1: key, 2: value}) for key, value in mapping.items()]


def packed_bits(codes, bits):
    """Each row of `codes` as bytes, filled from the lowest bit and padded with zeros."""
    planes = (np.asarray(codes)[..., None] >> np.arange(bits) & 1).astype(np.uint8)
    return np.packbits(planes.reshape(*planes.shape[:-2], -1), axis=-1, bitorder="little")


ONNX_TYPES = {"float32": 1, "uint8": 2, "int8": 3, "int32": 6, "int64": 7, "float16": 10, "float64": 11}


def tensor(name, array, fields=None):
    """`fields` replace raw_data."""
    data = {9: array.tobytes()} if fields is None else fields
    return message({1: list(array.shape), 2: ONNX_TYPES[array.dtype.name], 8: name, **data})


def attribute(name, value):
    """A dict gives the fields themselves."""
    if not isinstance(value, dict):
        number, kind = {float: (2, 1), int: (3, 2), str: (4, 3), list: (8, 7)}[type(value)]
        value = {number: value, 20: kind}
    return message({1: name, **value})


def node(op_type, inputs, outputs, name=None, domain=None, **attributes):
    described = [attribute(*item) for item in attributes.items()]
    return message({1: inputs, 2: outputs, 3: name, 4: op_type, 5: described, 7: domain})


def value_info(name, shape=(1,)):
    dimensions = [message({2 if isinstance(size, str) else 1: size}) for size in shape]
    return message({1: name, 2: message({1: message({1: 1, 2: message({1: dimensions})})})})


def graph(nodes=(), weights=None, inputs=("x",), outputs=(), name="g", sparse=None):
    """`weights` maps names to arrays, or to finished tensors."""
    stored = [w if isinstance(w, bytes) else tensor(key, w) for key, w in (weights or {}).items()]
    ends = [[end if isinstance(end, bytes) else value_info(end) for end in side] for side in (inputs, outputs)]
    return message({1: list(nodes), 2: name, 5: stored, 11: ends[0], 12: ends[1], 15: sparse})


def onnx(*arguments, opset=21, functions=None, **options):
    opsets = [message({2: opset}), message({1: "com.microsoft", 2: 1})]
    return message({1: 10, 2: "tests", 7: graph(*arguments, **options), 8: opsets, 25: functions})


def xir_value(value):
    """A dict gives the fields of the AttrValue themselves."""
    if isinstance(value, bytes):
        value = {12: message({1: value})}
    elif isinstance(value, list):
        value = {14: message({1: b"".join(map(varint, value))})}
    elif not isinstance(value, dict):
        value = {{bool: 4, int: 5, float: 9, str: 11}[type(value)]: value}
    return message(value)


def xir_attributes(attributes):
    return entries({name: xir_value(value) for name, value in (attributes or {}).items()})


XINT, XUINT, FLOAT = 2, 3, 4


def op(name, op_type, shape=(1,), dtype=(FLOAT, 32), inputs=None, of_tensor=None, **attributes):
    output = {
        1: f"{name}_out",
        2: b"".join(map(varint, shape)),
        5: dtype[0],
        6: dtype[1],
        10: xir_attributes(of_tensor),
    }
    return message({1: name, 2: op_type, 3: xir_attributes(attributes), 4: entries(inputs or {}), 5: message(output)})


def subgraph(name, ops=(), children=(), **attributes):
    return message({1: name, 3: list(ops), 5: xir_attributes(attributes), 10: list(children)})


def xmodel(ops, partitions=(), definitions=None, **attributes):
    root = subgraph("root", children=partitions)
    return message({1: "net", 5: ops, 10: root, 11: xir_attributes(attributes), 101: definitions})
