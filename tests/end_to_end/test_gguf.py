import numpy as np
import pytest
from harness import cli_json
from hub_files import Opened, assert_same, complaint, gguf, refusal, write_tree

F32, Q4_0, Q8_0, NVFP4 = 0, 2, 8, 40
WEIGHT = np.arange(6, dtype=np.float32).reshape(2, 3)
PLAIN = {"w": (F32, (2, 3), WEIGHT.tobytes())}


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("alignment", [8, 24, 256])
def test_values_in_either_byte_order_and_any_alignment(server, order, alignment):
    codes = np.arange(-16, 16, dtype=np.int8)
    tensors = {
        "w": (F32, (2, 3), WEIGHT.astype(order + "f4").tobytes()),
        "q": (Q8_0, (1, 32), np.array(0.25, order + "f2").tobytes() + codes.tobytes()),
    }
    model = Opened(server, gguf(tensors, {"general.alignment": np.uint32(alignment)}, order, alignment))
    assert_same(model["w"], WEIGHT)
    assert_same(model["q"], [codes * 0.25])


def test_scalars_stay_typed_and_long_arrays_are_summarised(server):
    tokens = [f"t{number}" for number in range(1000)]
    keys = {"name": "llama", "tokens": tokens, "heads": np.uint32(9), "nested": [np.int8([1, -2]), np.int8([3])]}
    keys |= {"flag": np.bool_(True), "seed": np.uint64(2**64 - 1), "eps": np.float32(0.5)}
    assert Opened(server, gguf({}, keys)).report["metadata"] == {
        "name": "llama",
        "tokens": {"type": "string", "count": 1000, "first": tokens[:8]},
        "heads": 9,
        "nested": [[1, -2], [3]],
        "flag": True,
        "seed": str(2**64 - 1),
        "eps": 0.5,
    }


@pytest.mark.parametrize(("kind", "order", "words"), [(36, "<", "type id 36"), (Q4_0, ">", "big-endian")])
def test_an_unknown_layout_costs_only_its_tensor(server, kind, order, words):
    tensors = {"odd": (kind, (32,), bytes(18)), "w": (F32, (2, 3), WEIGHT.astype(order + "f4").tobytes())}
    model = Opened(server, gguf(tensors, order=order))
    assert words in model.tensors["odd"]["unavailable"] and not model.report["complete"]
    assert_same(model["w"], WEIGHT)


def test_an_nvfp4_weight_is_multiplied_by_its_factor(server):
    ones = bytes([0x38] * 4 + [0x22] * 32)
    tensors = {"x.weight": (NVFP4, (2, 1, 64), ones * 2), "x.scale": (F32, (2,), np.float32([3, 5]).tobytes())}
    model = Opened(server, gguf(tensors))
    assert_same(model["x.weight"], np.repeat([3, 5], 64).reshape(2, 1, 64))
    assert model.report["totals"]["parameters"] == 128


def split(number, tensors, **keys):
    counts = {"split.no": np.uint16(number), "split.count": np.uint16(3), "split.tensors.count": np.int32(2)}
    return {f"m-{number + 1:05}-of-00003.gguf": gguf(tensors, counts | keys)}


SPLIT = split(0, {}, name="llama") | split(1, {"a": PLAIN["w"]}) | split(2, {"b": PLAIN["w"]})


@pytest.mark.parametrize("path", ["", "m-00001-of-00003.gguf", "m-00003-of-00003.gguf"])
def test_any_part_of_a_split_model_opens_all(tmp_path, path):
    report = cli_json("stats", write_tree(tmp_path, SPLIT) / path)
    assert [tensor["name"] for tensor in report["tensors"]] == ["a", "b"]
    assert report["complete"] and report["metadata"]["name"] == "llama"


def test_missing_and_misplaced_parts_are_named(tmp_path, server):
    write_tree(tmp_path, SPLIT).joinpath("m-00002-of-00003.gguf").unlink()
    report = cli_json("stats", tmp_path)
    assert report["missing"] == ["m-00002-of-00003.gguf"] and not report["complete"]
    write_tree(tmp_path, {"m-00002-of-00003.gguf": SPLIT["m-00003-of-00003.gguf"]})
    assert "split.no is 2" in complaint(tmp_path)
    assert not Opened(server, SPLIT["m-00002-of-00003.gguf"], "renamed.gguf").report["complete"]


@pytest.mark.parametrize(
    ("content", "status", "words"),
    [
        (gguf(PLAIN)[:-1], 422, "120 bytes expected and 119 found"),
        (gguf(PLAIN)[:40], 422, "cut short"),
        (gguf(PLAIN, {"general.alignment": np.uint32(0)}), 422, "general.alignment is 0"),
        (gguf({"q": (Q8_0, (32, 1), bytes(34))}), 422, "multiple of 32"),
        (gguf({"a": (F32, (16,), bytes(32)), "b": (F32, (8,), bytes(32))}), 422, "overlap"),
        (gguf({"huge": (F32, (2**40, 2**40), b"")}), 422, "huge"),
        (gguf({})[:8] + b"\xff" * 16, 422, "cut short or damaged"),
        (gguf(PLAIN, version=1), 415, "version 1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_is_named(server, content, status, words):
    assert words in refusal(server, content, status)
