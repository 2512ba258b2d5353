"""Small models and their conversions, made as the converters' documentation describes them."""

import json
import subprocess

import numpy as np
from harness import BINARY, safetensors
from hub_files import gguf
from protobuf_models import node, onnx

WIDTH, HEADS, KEY_HEADS, LAYERS = 64, 4, 2, 3
KEY_ROWS = WIDTH // HEADS * KEY_HEADS


def normal(seed, *shape, scale=0.05):
    return (np.random.default_rng(seed).standard_normal(shape) * scale).astype(np.float32)


class Differ:
    """Diffs two models, each given as a dict of arrays or as the bytes of a file."""

    def __init__(self, folder):
        self.folder = folder

    def paths(self, a, b):
        paths = [self.folder / "a", self.folder / "b"]
        for path, model in zip(paths, (a, b), strict=True):
            path.write_bytes(safetensors(model) if isinstance(model, dict) else model)
        return paths

    def __call__(self, a, b, *options):
        done = subprocess.run([BINARY, "diff", *self.paths(a, b), "--json", *options], capture_output=True, timeout=300)
        assert done.returncode in (0, 1), done.stderr
        report = json.loads(done.stdout)
        assert done.returncode == (0 if report["passed"] else 1)
        return report


def pairs_of(report):
    return {pair["a"]: pair for pair in report["pairs"]}


def errors_of(report):
    return {(finding["rule"], finding["tensor"]) for finding in report["findings"] if finding["severity"] == "error"}


def messages_of(report):
    return " ".join(finding["message"] for finding in report["findings"])


# The name on the hub, llama.cpp's, and the shape.
LAYER = [
    ("self_attn.q_proj", "attn_q", (WIDTH, WIDTH)),
    ("self_attn.k_proj", "attn_k", (KEY_ROWS, WIDTH)),
    ("self_attn.v_proj", "attn_v", (KEY_ROWS, WIDTH)),
    ("self_attn.o_proj", "attn_output", (WIDTH, WIDTH)),
    ("mlp.gate_proj", "ffn_gate", (160, WIDTH)),
    ("mlp.up_proj", "ffn_up", (160, WIDTH)),
    ("mlp.down_proj", "ffn_down", (WIDTH, 160)),
    ("input_layernorm", "attn_norm", (WIDTH,)),
    ("post_attention_layernorm", "ffn_norm", (WIDTH,)),
]
LLAMA = [("model.embed_tokens", "token_embd", (2048, WIDTH)), ("model.norm", "output_norm", (WIDTH,))] + [
    (f"model.layers.{n}.{hub}", f"blk.{n}.{name}", shape) for n in range(LAYERS) for hub, name, shape in LAYER
]


def llama():
    return {f"{hub}.weight": normal(seed, *shape) + (len(shape) == 1) for seed, (hub, _, shape) in enumerate(LLAMA)}


def permuted(rows, heads):
    """Row h*D + 2i + j is the source's row h*D + j*D/2 + i."""
    size = len(rows) // heads
    return rows[[h * size + j * size // 2 + i for h in range(heads) for i in range(size // 2) for j in (0, 1)]]


def in_gguf_order(hub, permutes=True):
    tensors = {f"{name}.weight": hub[f"{source}.weight"].copy() for source, name, _ in LLAMA}
    for name, values in tensors.items():
        if permutes and (heads := {"attn_q": HEADS, "attn_k": KEY_HEADS}.get(name.split(".")[-2])):
            tensors[name] = permuted(values, heads)
    return tensors


def q4_0(values):
    blocks = values.reshape(-1, 32)
    step = np.take_along_axis(blocks, np.abs(blocks).argmax(1)[:, None], 1) / -8
    codes = np.minimum(15, np.divide(blocks, step, np.zeros_like(blocks), where=step != 0) + 8.5).astype(np.uint8)
    return np.hstack([step.astype("<f2").view(np.uint8), codes[:, :16] | codes[:, 16:] << 4]).tobytes()


def as_gguf(tensors, kind="f16", architecture="llama", heads=HEADS):
    def stored(values):
        if values.ndim == 1:
            return 0, values.shape, values.astype("<f4").tobytes()
        with np.errstate(over="ignore"):
            return (
                (1, values.shape, values.astype("<f2").tobytes()) if kind == "f16" else (2, values.shape, q4_0(values))
            )

    keys = {
        "general.architecture": architecture,
        f"{architecture}.attention.head_count": np.uint32(heads),
        f"{architecture}.attention.head_count_kv": np.uint32(KEY_HEADS),
    }
    return gguf({name: stored(values) for name, values in tensors.items()}, keys)


MODULES = [f"layer.{n}.{part}" for n in range(2) for part in ("query", "key", "value", "dense")]


def encoder():
    weights = {f"{module}.weight": normal(seed, 48, 48) for seed, module in enumerate(MODULES)}
    return weights | {f"{module}.bias": normal(100 + seed, 48) for seed, module in enumerate(MODULES)}


def exported(tensors, names_nodes=True, names_biases=True, first_number=100):
    """As PyTorch exports Linear layers on 3-D input: transposed, under a number."""
    nodes, weights, value = [], {}, "x"
    for number, module in enumerate(MODULES, first_number):
        weight, bias = f"onnx::MatMul_{number}", f"{module}.bias" if names_biases else f"onnx::Add_{number}"
        weights |= {weight: tensors[f"{module}.weight"].T, bias: tensors[f"{module}.bias"]}
        path = "/{}/{}/MatMul".format(*module.rsplit(".", 1))
        nodes.append(
            node("MatMul", [value, weight], [f"{module}:product"], path if names_nodes else f"MatMul_{number}")
        )
        nodes.append(node("Add", [bias, f"{module}:product"], [value := f"{module}:sum"]))
    return onnx(nodes, weights, outputs=[value])


def swapped(tensors, one, other):
    return tensors | {one: tensors[other], other: tensors[one]}


def int8_per_row(values):
    step = np.abs(values).reshape(len(values), -1).max(1) / 127
    return np.rint(values / step.reshape(-1, *[1] * (values.ndim - 1))).astype(np.int8), step
