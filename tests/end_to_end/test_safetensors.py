import json

import numpy as np
import pytest
from harness import Stored, safetensors
from hub_files import Opened, assert_same, complaint, refusal, write_tree, zipped

WEIGHT = np.arange(6, dtype=np.float32).reshape(2, 3)
WHOLE = safetensors({"w": WEIGHT})


def with_header(header, data=b""):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data


def entry(begin, end, shape, dtype="U8"):
    return {"dtype": dtype, "shape": shape, "data_offsets": [begin, end]}


def test_every_numpy_type_comes_back(server):
    random = np.random.default_rng(1)
    arrays = {code: random.uniform(0, 100, (3, 5)).astype(code) for code in "f2 f4 f8 i1 i2 i4 i8 u1 u2 u4 u8".split()}
    model = Opened(server, safetensors({**arrays, "scalar": np.float32(2), "none": np.zeros((0, 3))}, {"by": "me"}))
    for name, array in {**arrays, "scalar": 2, "none": np.zeros((0, 3))}.items():
        assert_same(model[name], array)
    assert model.report["metadata"] == {"by": "me"}


def test_four_bit_floats_start_in_the_low_nibble(server):
    assert_same(Opened(server, safetensors({"w": Stored("F4", (4,), b"\x21\xf7")}))["w"], [0.5, 1, 6, -6])


def test_tensors_are_listed_in_the_order_of_their_data(server):
    model = Opened(server, with_header({"b": entry(1, 2, [1]), "a": entry(0, 1, [1]), "__metadata__": None}, b"\7\5!"))
    assert list(model.tensors) == ["a", "b"]
    assert_same(model["b"], [5])
    assert "1 bytes belong to no tensor" in model.report["warnings"][0]


@pytest.mark.parametrize(("dtype", "size"), [("F3_NEW", 2), ("F6_E2M3", 3), ("C64", 32)])
def test_a_type_that_cannot_be_read_costs_only_its_tensor(server, dtype, size):
    model = Opened(server, safetensors({"odd": Stored(dtype, (4,), bytes(size)), "w": WEIGHT}))
    assert model.tensors["odd"]["unavailable"] and not model.report["complete"]
    assert_same(model["w"], WEIGHT)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (with_header({"a": entry(0, 4, [4]), "b": entry(3, 5, [2])}, bytes(5)), ["'a'", "'b'", "overlap"]),
        (with_header({"big": entry(0, 4, [400])}, bytes(4)), ["'big'", "400 bytes"]),
        (with_header({"huge": entry(0, 0, [2**40, 2**40])}), ["huge"]),
        (with_header({"far": entry(0, 2**64 - 1, [1])}), ["far"]),
        (with_header({"back": entry(4, 0, [4])}, bytes(4)), ["'back'", "data_offsets"]),
        (with_header({"minus": entry(0, 4, [-4])}, bytes(4)), ["'minus'", "shape"]),
        (with_header({"bare": 1}), ["'bare'", "dtype"]),
        (with_header(b'{"a": '), ["JSON"]),
        (WHOLE[:20], ["cut short", "20 found"]),
        (WHOLE[:-5], ["'w'", f"{len(WHOLE)} bytes expected and {len(WHOLE) - 5} found"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_damage_is_named(server, content, words):
    detail = refusal(server, content, 422)
    assert all(word in detail for word in words), detail


@pytest.mark.parametrize(
    ("content", "name", "words"),
    [
        (b"", "model.safetensors", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 5\n", "model.safetensors", "git lfs pull"),
        (b"\xef\xbb\xbf\r\n<!DOCTYPE HTML><html></html>", "model.gguf", "HTML page"),
        (b"\x89HDF\r\n\x1a\n" + bytes(99), "weights", "Keras"),
        (zipped({"config.json": "{}", "model.weights.h5": b"\x89HDF\r\n\x1a\n"}), "a.keras", "Keras"),
        (b"\x08\x04\x12\x02\x0a\x00\xa2\x1f\x00", "Net.MLModel", "Core ML"),
        (b"ftrt" + bytes(99), "net.bin", "TensorRT"),
        (b"\x80\x04\x4e\x2e", "data.pkl", "pickle"),
        (b"\xfe\xfd\xfc" * 9, "noise", "fe fd fc"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_are_told_what_they_are(server, content, name, words):
    assert words in refusal(server, content, 415, name)


@pytest.mark.parametrize("limit", [("--max-tensors", 1), ("--max-header-bytes", 16)])
def test_limits(tmp_path, limit):
    write_tree(tmp_path, {"m": safetensors({"a": WEIGHT, "b": WEIGHT})})
    assert f"limit of {limit[1]}" in complaint(tmp_path / "m", *limit)
