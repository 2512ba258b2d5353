"""Only what a framework calls a parameter is counted as one."""

import numpy as np
import pytest
from graph_helpers import Uploaded
from harness import cli_json, safetensors
from protobuf_models import node, onnx

MATRIX = np.arange(12, dtype="f4").reshape(3, 4)


def roles(report):
    return {tensor["name"]: tensor["role"] for tensor in report["tensors"]}


@pytest.mark.parametrize(
    ("role", "names"),
    [
        ("other", ["opt.state.0.step", "opt.state.0.max_exp_avg_sq", "optim.state.12.acc_delta", "state.3.sum"]),
        ("other", ["rng", "cuda_rng_state", "rng_states.0", "random_state"]),
        ("other", ["mask", "fc.weight_mask", "attn.tril", "rotary_emb.cos_cached", "rotary_emb.sin_cached"]),
        ("other", ["fc.activation_post_process.min_val", "fc.activation_post_process.eps"]),
        ("other", ["bn.running_mean", "bn.running_var", "bn/moving_mean", "bn/moving_variance"]),
        ("scale", ["fc.scale", "fc.zero_point"]),
        ("weight", ["norm.scale", "mask_token", "mask_decoder.fc.weight", "state.0.weight", "rngs.weight", "unmask"]),
    ],
)
def test_roles_by_name(server, role, names):
    report = Uploaded(server, safetensors(dict.fromkeys(names, MATRIX))).report
    assert roles(report) == dict.fromkeys(names, role)
    assert report["totals"]["parameters"] == (MATRIX.size * len(names) if role == "weight" else 0)


ONE = np.array(0.5, "f4")
CAUSAL = np.triu(np.full((1, 8, 8), -np.inf, "f4"), 1)


@pytest.mark.parametrize(
    ("operator", "inputs", "constant", "role"),
    [
        ("QuantizeLinear", ["x", "c"], ONE, "scale"),
        ("DequantizeLinear", ["x", "s", "c"], np.array(3, "i1"), "scale"),
        ("QLinearMatMul", ["x", "c"], ONE, "scale"),
        ("QLinearSigmoid", ["x", "c"], ONE, "scale"),
        ("Resize", ["x", "", "c"], np.float32([1, 1, 2, 2]), "other"),
        ("Clip", ["x", "c"], ONE, "other"),
        ("Pow", ["x", "c"], ONE, "other"),
        ("Where", ["x", "c", "x"], ONE, "other"),
        ("BatchNormalization", ["x", "x", "x", "c"], MATRIX[0], "other"),
        ("Add", ["x", "c"], CAUSAL, "other"),
        ("Add", ["x", "c"], MATRIX, "weight"),
        ("Where", ["x", "c", "x"], MATRIX, "weight"),
        ("Mul", ["x", "c"], ONE, "weight"),
        ("QuantizeLinear", ["c", "s"], MATRIX, "weight"),
        ("InstanceNormalization", ["x", "c"], MATRIX[0], "weight"),
    ],
)
def test_roles_by_use(server, operator, inputs, constant, role):
    model = Uploaded(server, onnx([node(operator, inputs, ["y"])], {"c": constant, "s": ONE}))
    assert roles(model.report)["c"] == role


def test_one_use_as_a_weight_makes_a_weight(server):
    nodes = [node("Clip", ["x", "c"], ["y"]), node("Mul", ["y", "c"], ["z"])]
    assert roles(Uploaded(server, onnx(nodes, {"c": ONE})).report) == {"c": "weight"}


def test_a_record_of_progress_is_no_parameter(server):
    report = Uploaded(server, safetensors({"best_loss": ONE, "logit_scale": ONE})).report
    assert roles(report) == {"best_loss": "other", "logit_scale": "weight"}


@pytest.mark.parametrize(("changed", "rule"), [({"bn.running_var": MATRIX[1]}, "excess-error"), ({}, "unpaired")])
def test_diff_still_judges_running_statistics(tmp_path, changed, rule):
    (a := tmp_path / "a.safetensors").write_bytes(
        safetensors({"w": MATRIX, "bn.running_var": np.float32([9, 1, 5, 2])})
    )
    (b := tmp_path / "b.safetensors").write_bytes(safetensors({"w": MATRIX, **changed}))
    [finding] = cli_json("diff", a, b, status=1)["findings"]
    assert (finding["rule"], finding["tensor"]) == (rule, "bn.running_var")
