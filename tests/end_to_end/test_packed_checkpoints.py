"""Each test packs seeded codes as the packing's owner lays them out, and expects its formula's values by position."""

import json

import numpy as np
import pytest
from harness import Stored, safetensors
from hub_files import Opened, refusal, tarred, tensor, torch_zip

OUTPUTS, INPUTS, GROUP = 64, 96, 32
E2M1 = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6])


@pytest.fixture
def random():
    return np.random.default_rng(3)


def words(codes, bits):
    """Each row as one little-endian bit string, padded to whole int32."""
    stream = (codes[..., None] >> np.arange(bits) & 1).reshape(len(codes), -1).astype(np.uint8)
    stream = np.pad(stream, ((0, 0), (0, -stream.shape[1] % 32)))
    return np.ascontiguousarray(np.packbits(stream, axis=1, bitorder="little")).view("<i4")


def nibbles(codes):
    return (codes[..., ::2] | codes[..., 1::2] << 4).astype(np.uint8)


def e4m3(random, shape):
    """Normal float8 values: the entry to store, and what it holds."""
    codes = random.integers(8, 120, shape).astype(np.uint8)
    return Stored("F8_E4M3", shape, codes.tobytes()), (1 + codes % 8 / 8) * 2.0 ** (codes // 8 - 7.0)


def opened(server, tensors, settings=None):
    files = {"model.safetensors": safetensors(tensors)}
    if settings:
        files["config.json"] = json.dumps({"quantization_config": settings}).encode()
    return Opened(server, tarred(files))


def assert_weight(model, expected, name="p.weight"):
    assert model.report["complete"], model.derived[name]
    assert model[name].shape == expected.shape
    np.testing.assert_allclose(model[name], expected, rtol=1e-6, atol=1e-6)
    assert model.report["totals"]["parameters"] == expected.size


def gptq(random, bits=4, offset=1, symmetric=False, shuffled=False):
    codes = random.integers(0, 2**bits, (OUTPUTS, INPUTS))
    zeros = random.integers(1, 2**bits, (INPUTS // GROUP, OUTPUTS))
    zeros = np.full_like(zeros, 2 ** (bits - 1)) if symmetric else zeros
    scales = random.uniform(0.1, 1, zeros.shape).astype(np.float16)
    groups = np.arange(INPUTS, dtype=np.int32) // GROUP
    tensors = {"p.qweight": words(codes, bits).T, "p.qzeros": words(zeros - offset, bits), "p.scales": scales}
    if shuffled:
        groups = tensors["p.g_idx"] = random.permutation(groups)
    return tensors, (codes - zeros[groups].T) * scales[groups].T.astype(float)


@pytest.mark.parametrize("bits", [2, 3, 4, 8])
@pytest.mark.parametrize("shuffled", [False, True])
def test_gptq(server, random, bits, shuffled):
    tensors, expected = gptq(random, bits, shuffled=shuffled)
    assert_weight(opened(server, tensors), expected)


@pytest.mark.parametrize(
    ("offset", "symmetric", "settings", "evidence", "warning"),
    [
        (1, False, None, "assumed", "version 1"),
        (1, False, {"quant_method": "gptq"}, "configuration", None),
        (0, False, {"checkpoint_format": "gptq_v2"}, "configuration", None),
        (0, True, None, "zero points", None),
        (1, True, {"checkpoint_format": "gptq_v2"}, "zero points", "zero points show version 1"),
    ],
)
def test_the_gptq_version_is_never_a_silent_guess(server, random, offset, symmetric, settings, evidence, warning):
    tensors, expected = gptq(random, 4, offset, symmetric)
    model = opened(server, tensors, settings)
    assert_weight(model, expected)
    assert model.derived["p.weight"]["quantization"]["zero_offset_from"] == evidence
    assert [warning in text for text in model.report["warnings"]] == ([True] if warning else [])


def test_packings_are_seen_across_shards_and_in_pytorch_files(server, random):
    tensors, expected = gptq(random, shuffled=True)
    shards = {f"m-{at + 1}-of-4": safetensors({name: tensors[name]}) for at, name in enumerate(tensors)}
    assert_weight(Opened(server, tarred(shards)), expected)
    assert_weight(Opened(server, torch_zip({name: tensor(array) for name, array in tensors.items()})), expected)


@pytest.mark.parametrize("change", [{"p.g_idx": np.full(INPUTS, 3, np.int32)}, {"p.scales": np.ones((3, 5), "f2")}])
def test_a_packing_that_does_not_fit_is_unavailable(server, random, change):
    model = opened(server, gptq(random)[0] | change)
    assert model.derived["p.weight"]["unavailable"] and not model.report["complete"]
    assert model.tensors["p.qweight"]["stats"]


def test_weights_cannot_share_their_data_without_limit(server):
    shared = tensor(np.zeros((1 << 10, 1 << 8), np.int32))
    layers = {f"{layer}.{name}": shared for layer in range(200) for name in ("qweight", "scales", "g_idx")}
    assert "share data" in refusal(server, torch_zip(layers), 413)


def test_awq(server, random):
    codes, zeros = random.integers(0, 16, (INPUTS, OUTPUTS)), random.integers(0, 16, (INPUTS // GROUP, OUTPUTS))
    scales = random.uniform(0.1, 1, zeros.shape).astype(np.float32)
    order = np.arange(OUTPUTS).reshape(-1, 8)[:, [0, 2, 4, 6, 1, 3, 5, 7]].ravel()
    tensors = {"p.qweight": words(codes[:, order], 4), "p.qzeros": words(zeros[:, order], 4), "p.scales": scales}
    assert_weight(opened(server, tensors), ((codes - zeros.repeat(GROUP, 0)) * scales.repeat(GROUP, 0)).T)


@pytest.mark.parametrize("nested", [False, True])
def test_bitsandbytes_4_bit(server, random, nested):
    codes, table = random.integers(0, 16, 9 * 21 + 1), random.normal(size=16).astype(np.float32)
    state = {"quant_type": "nf4", "blocksize": 64, "shape": [9, 21]}
    factors = np.float32([0.5, 2, 3])
    tensors = {"": (codes[::2] << 4 | codes[1::2]).astype(np.uint8)[:, None], ".quant_map": table, ".absmax": factors}
    if nested:
        steps = np.linspace(-1, 1, 256, dtype=np.float32)
        tensors |= {".absmax": np.uint8([9, 200, 77]), ".nested_quant_map": steps, ".nested_absmax": np.float32([2, 5])}
        state |= {"nested_blocksize": 2, "nested_offset": 0.25}
        factors = steps[[9, 200, 77]] * np.float32([2, 2, 5]) + np.float32(0.25)
    tensors[".quant_state.bitsandbytes__nf4"] = np.frombuffer(json.dumps(state).encode(), np.uint8)
    expected = (table[codes[:-1]] * factors.repeat(64)[: 9 * 21]).reshape(9, 21)
    assert_weight(opened(server, {"p.weight" + name: array for name, array in tensors.items()}), expected)


def test_bitsandbytes_8_bit(server, random):
    codes, largest = random.integers(-127, 128, (3, 5)).astype(np.int8), np.float32([1, 2, 7])
    tensors = {"p.weight": codes, "p.SCB": largest, "p.weight_format": np.uint8(0)}
    assert_weight(opened(server, tensors), codes * largest[:, None] / 127)


@pytest.mark.parametrize("joint", "._")
def test_mxfp4(server, random, joint):
    codes, exponents = random.integers(0, 16, (2, 3, 4, 32)), random.integers(120, 130, (2, 3, 4))
    tensors = {f"p{joint}blocks": nibbles(codes), f"p{joint}scales": exponents.astype(np.uint8)}
    assert_weight(opened(server, tensors), (E2M1[codes] * 2.0 ** (exponents[..., None] - 127)).reshape(2, 3, 128), "p")


@pytest.mark.parametrize(("codes_name", "factor"), [("", {"_scale_2": 0.25}), ("_packed", {"_global_scale": 4})])
def test_nvfp4(server, random, codes_name, factor):
    codes, (stored, scales) = random.integers(0, 16, (3, 48)), e4m3(random, (3, 3))
    tensors = {codes_name: nibbles(codes), "_scale": stored, **{key: np.float32(x) for key, x in factor.items()}}
    model = opened(server, {"p.weight" + name: array for name, array in tensors.items()})
    assert_weight(model, E2M1[codes] * scales.repeat(16, 1) / 4)


@pytest.mark.parametrize(
    ("name", "grid", "blocks", "settings"),
    [
        ("scale", (), (192, 200), None),
        ("scale", (192,), (1, 200), None),
        ("scale", (192, 2), (1, 100), None),
        ("scale_inv", (2, 2), (128, 128), None),
        ("scale_inv", (2, 2), (96, 100), {"weight_block_size": [96, 100]}),
    ],
)
def test_fp8_with_scales(server, random, name, grid, blocks, settings):
    (stored, values), scales = e4m3(random, (192, 200)), random.uniform(1, 2, grid).astype(np.float32)
    spread = scales.reshape((*grid, 1, 1)[:2]).repeat(blocks[0], 0).repeat(blocks[1], 1)[:192, :200]
    tensors = {"p.weight": stored, f"p.weight_{name}": scales, "p.input_scale": np.float32(9)}
    assert_weight(opened(server, tensors, settings), values * spread)


@pytest.mark.parametrize("bits", [4, 8])
@pytest.mark.parametrize("zero_points", [None, "packed", "plain"])
def test_compressed_tensors(server, random, bits, zero_points):
    codes, scales = random.integers(0, 2**bits, (5, 30)), random.uniform(0.1, 1, (5, 3)).astype(np.float32)
    zeros = random.integers(0, 2**bits, (5, 3)) if zero_points else np.full((5, 3), 2 ** (bits - 1))
    tensors = {"p.weight_packed": words(codes, bits), "p.weight_scale": scales, "p.weight_shape": np.int64([5, 30])}
    if zero_points:
        plain = (zeros - 2 ** (bits - 1)).astype(np.int8)
        tensors["p.weight_zero_point"] = words(zeros.T, bits).T if zero_points == "packed" else plain
    assert_weight(opened(server, tensors), (codes - zeros.repeat(10, 1)) * scales.repeat(10, 1))
