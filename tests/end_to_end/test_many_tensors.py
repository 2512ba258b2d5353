"""Lists that are long enough to be written in parallel, and models that are large enough to be opened side by side."""

import numpy as np
import pytest
from harness import cli, cli_json
from numpy.testing import assert_allclose
from protobuf_models import node, onnx

COUNT = 3001
VALUES = np.random.default_rng(1).normal(size=(COUNT, 4, 8)).astype(np.float32)
NAMES = [f"layers.{i}.weight" for i in range(COUNT)]
SHUFFLED = np.random.default_rng(2).permutation(COUNT)


def chain(path, values, order):
    """The nodes and the initializers lie in `order`."""
    nodes = [node("MatMul", [f"x{i}", NAMES[i]], [f"x{i + 1}"]) for i in order]
    path.write_bytes(onnx(nodes, {NAMES[i]: values[i] for i in order}, inputs=("x0",), outputs=(f"x{COUNT}",)))
    return path


@pytest.fixture
def model(tmp_path):
    return chain(tmp_path / "a.onnx", VALUES, range(COUNT))


def test_the_report_lists_every_tensor_in_order(model):
    tensors = cli_json("stats", model)["tensors"]
    assert [tensor["name"] for tensor in tensors] == NAMES
    assert_allclose([tensor["stats"]["max"] for tensor in tensors], VALUES.max(axis=(1, 2)))


def test_quantize_and_plan_list_every_weight_in_order(model):
    tensors = cli_json("quantize", model, "--scheme", "float16")["results"][0]["tensors"]
    errors = np.abs(VALUES - VALUES.astype(np.float16)).max(axis=(1, 2))
    assert_allclose([tensor["max_error"] for tensor in tensors], errors, rtol=1e-6)
    assert [tensor["name"] for tensor in cli_json("plan", model, "--bits", "12")["tensors"]] == NAMES


@pytest.mark.parametrize("order", [range(COUNT), SHUFFLED], ids=["in order", "shuffled"])
def test_each_node_reads_its_own_values(tmp_path, order):
    nodes = cli_json("graph", chain(tmp_path / "a.onnx", VALUES, order))["graphs"][0]["nodes"]
    reads = [[port["values"][0]["name"] for port in each["inputs"]] for each in nodes]
    assert reads == [[f"x{i}", NAMES[i]] for i in order]
    assert [each["weights"] for each in nodes] == [[place] for place in range(COUNT)]


def test_a_diff_finds_the_one_changed_tensor_on_any_number_of_threads(model, tmp_path):
    changed = VALUES.copy()
    changed[2000, 1, 1] += 1
    other = chain(tmp_path / "b.onnx", changed, SHUFFLED)
    answer = cli_json("diff", model, other, status=1)
    assert [pair["a"] for pair in answer["pairs"]] == [NAMES[2000], *NAMES[:2000], *NAMES[2001:]]
    assert all(pair["a"] == pair["b"] for pair in answer["pairs"])
    assert answer["totals"]["identical"] == COUNT - 1
    assert cli_json("diff", model, other, "--threads", "1", status=1) == answer


def test_of_two_unreadable_models_the_first_is_named(model, tmp_path):
    assert "first" in cli("diff", tmp_path / "first", tmp_path / "second", status=2).stderr.decode()
    assert "second" in cli("diff", model, tmp_path / "second", status=2).stderr.decode()
