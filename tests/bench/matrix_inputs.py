"""The models that the benchmark matrix runs on. Each is written once, from a seed."""

import functools
import json
import math
import subprocess
import tempfile
from pathlib import Path

import hub_files
import numpy as np
import protobuf_models
from harness import ROOT, Stored, bfloat16, cli, safetensors

WIDTH = 2048
LAYERS = 16  # Of WIDTH x WIDTH, in the inputs that compare formats, types and layouts.


@functools.cache
def pool():
    return np.random.default_rng(1).normal(0, 0.02, 2 * WIDTH * WIDTH).astype(np.float32)


def layers(convert):
    shifted = (pool()[1009 * index :][: WIDTH * WIDTH].reshape(WIDTH, WIDTH) for index in range(LAYERS))
    return {f"layers.{index}.weight": convert(values) for index, values in enumerate(shifted)}


def half(values):
    return values.astype(np.float16)


def codes(values):
    return np.clip(values * 1600, -127, 127).astype(np.int8)


def large(path, gibibytes):
    rows = 4 * WIDTH
    block = bfloat16(np.resize(pool(), rows * WIDTH + 4096))[0].data
    size = 2 * rows * WIDTH
    count = (gibibytes << 30) // size
    entries = {
        f"layers.{index}.weight": {
            "dtype": "BF16",
            "shape": [rows, WIDTH],
            "data_offsets": [index * size, (index + 1) * size],
        }
        for index in range(count)
    }
    header = json.dumps(entries).encode().ljust(1 << 16)
    with path.open("wb") as file:
        file.write(len(header).to_bytes(8, "little") + header)
        for index in range(count):
            file.write(memoryview(block)[2 * index : 2 * index + size])


def many(count):
    data = bfloat16(pool())[0].data
    return safetensors(
        {f"experts.{i}.weight": Stored("BF16", (4, 96), data[2 * i : 2 * i + 768]) for i in range(count)}
    )


def blocks(type_id, values, size, scales):
    """Random codes under moderate float16 scales, which lie at the offsets `scales`."""
    data = np.random.default_rng(2).integers(0, 256, (WIDTH * WIDTH // values, size), np.uint8)
    for offset in scales:
        data[:, offset + 1] = data[:, offset + 1] & 3 | 0x14
    return hub_files.gguf(layers(lambda _: (type_id, (WIDTH, WIDTH), data.tobytes())))


def onnx_chain(weights, reader="MatMul"):
    nodes = [protobuf_models.node(reader, [f"x{i}", name], [f"x{i + 1}"]) for i, name in enumerate(weights)]
    return protobuf_models.onnx(nodes, weights, inputs=("x0",), outputs=(f"x{len(nodes)}",))


def dequantized(columns, axis):
    weights = layers(lambda values: np.resize(codes(values), (values.size // columns, columns)))
    nodes = [protobuf_models.node("DequantizeLinear", [name, "scale"], [name + ".real"], axis=axis) for name in weights]
    scale = np.linspace(0.001, 0.002, next(iter(weights.values())).shape[axis], dtype=np.float32)
    return protobuf_models.onnx(nodes, {**weights, "scale": scale})


def xmodel(convert, dtype, op_type, **of_tensor):
    constants = layers(convert).items()
    return protobuf_models.xmodel(
        [
            protobuf_models.op(name, op_type, w.shape, dtype, of_tensor=of_tensor, data=w.tobytes())
            for name, w in constants
        ]
    )


def sparse(values):
    kept = np.flatnonzero(np.abs(values) > 0.033)
    parts = hub_files.tensor(np.stack(np.unravel_index(kept, values.shape))), hub_files.tensor(values.flat[kept])
    layout = hub_files.Call("torch.serialization._get_layout", "torch.sparse_coo")
    return hub_files.Call(
        "torch._utils._rebuild_sparse_tensor", layout, (*parts, hub_files.Call("torch.Size", values.shape), True)
    )


def gptq():
    random = np.random.default_rng(3)
    parts = {
        "qweight": random.integers(-(2**31), 2**31, (WIDTH // 8, WIDTH), np.int32),
        "qzeros": np.full((WIDTH // 128, WIDTH // 8), 0x77777777, np.int32),
        "scales": half(random.uniform(0.001, 0.002, (WIDTH // 128, WIDTH))),
    }
    return safetensors({f"layers.{index}.{part}": array for index in range(LAYERS) for part, array in parts.items()})


def npz(convert):
    return hub_files.zipped({f"{name}.npy": hub_files.npy(array) for name, array in layers(convert).items()})


def tflite():
    """The weights lie after the FlatBuffer, as in a model of over 2 GB."""
    weights, start, size = layers(half), 1 << 16, 2 * WIDTH * WIDTH
    tensors = [
        {"name": name, "shape": w.shape, "type": "FLOAT16", "buffer": i + 1}
        for i, (name, w) in enumerate(weights.items())
    ]
    buffers = [{}, *({"offset": start + index * size, "size": size} for index in range(LAYERS))]
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.json")
        model.write_text(json.dumps({"version": 3, "subgraphs": [{"tensors": tensors}], "buffers": buffers}))
        subprocess.run(
            ["flatc", "--no-warnings", "-b", "-o", folder, ROOT / "decoders/tflite/tflite.fbs", model], check=True
        )
        return model.with_suffix(".bin").read_bytes().ljust(start, b"\0") + b"".join(
            w.tobytes() for w in weights.values()
        )


def tosa(dtype, scale):
    """Half the layers, which is what `pack` takes at once, as one constant."""
    stacked = hub_files.npy(np.concatenate(list(layers(half).values())[::2]))
    return cli("pack", "-", "--dtype", dtype, "--scale", scale, "--saturate", "--format", "tosa", stdin=stacked).stdout


def every_other_column(values):
    storage = half(values).repeat(2, 1)
    return hub_files.tensor(storage[:, ::2], hub_files.Storage(storage))


def typed(convert):
    return lambda: safetensors(layers(convert))


# Each gives the file's content.
INPUTS = {
    "edge": (ROOT / "samples" / "sample.tflite").read_bytes,
    "10,000 tensors": lambda: many(10_000),
    "100,000 tensors": lambda: many(100_000),
    "20,000 nodes": lambda: onnx_chain({f"w{i}": pool()[i : i + 4] for i in range(20_000)}, "Add"),
    "200,000 nodes": lambda: onnx_chain({f"w{i}": pool()[i : i + 4] for i in range(200_000)}, "Add"),
    "safetensors": typed(half),
    "gguf": lambda: hub_files.gguf(layers(lambda values: (1, values.shape, half(values).tobytes()))),
    "onnx": lambda: onnx_chain(layers(half)),
    "pytorch": lambda: hub_files.torch_zip(layers(lambda values: hub_files.tensor(half(values)))),
    "npz": lambda: npz(half),
    "xmodel": lambda: xmodel(half, (protobuf_models.FLOAT, 16), "const"),
    "tflite": tflite,
    "float64": typed(lambda values: values.astype(np.float64)),
    "float32": typed(lambda values: values),
    "float8": typed(lambda values: Stored("F8_E5M2", values.shape, half(values).view(np.uint8)[:, 1::2].tobytes())),
    "int64": typed(lambda values: (values * 1e12).astype(np.int64)),
    "int48 in tosa": lambda: tosa("int48", 1e-12),
    "int8": typed(codes),
    "int4 in tosa": lambda: tosa("int4", 0.02),
    "xint8": lambda: xmodel(codes, (protobuf_models.XINT, 8), "const-fix", fix_point=10),
    "q4_0": lambda: blocks(2, 32, 18, [0]),
    "q4_k": lambda: blocks(12, 256, 144, [0, 2]),
    "iq2_xs": lambda: blocks(17, 256, 74, [0]),
    "scale per row": lambda: dequantized(WIDTH, 0),
    "scale on last axis": lambda: dequantized(WIDTH, 1),
    "rows of 9": lambda: dequantized(9, 0),
    "rows of 3": lambda: dequantized(3, 0),
    "strided": lambda: npz(lambda values: half(values).T),
    "every other column": lambda: hub_files.torch_zip(layers(every_other_column)),
    "big-endian": lambda: npz(lambda values: values.astype(">f2")),
    "sparse": lambda: hub_files.torch_zip(layers(sparse)),
    "gptq": gptq,
    "constant": typed(lambda values: np.full_like(values, 0.1)),
    "subnormal": typed(lambda values: values * np.float32(math.ldexp(1, -130))),
}


def write_inputs(folder, wanted):
    """The paths of the inputs whose names `wanted` accepts."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = {name: folder / name.replace(" ", "-").replace(",", "") for name in ("4 GiB", *INPUTS) if wanted(name)}
    for name, path in paths.items():
        if not path.exists():
            unfinished = path.with_suffix(".part")
            unfinished.write_bytes(INPUTS[name]()) if name in INPUTS else large(unfinished, 4)
            unfinished.rename(path)
    return paths
