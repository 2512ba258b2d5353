"""Correct conversions pair without hints and pass."""

import numpy as np
import pytest
from diff_models import (
    LLAMA,
    MODULES,
    Differ,
    as_gguf,
    encoder,
    errors_of,
    exported,
    in_gguf_order,
    int8_per_row,
    llama,
    normal,
    pairs_of,
)
from numpy.testing import assert_allclose
from protobuf_models import node, onnx


@pytest.fixture
def diff(tmp_path):
    return Differ(tmp_path)


def partners(report):
    assert report["passed"], report["findings"]
    return {pair["a"]: pair["b"] for pair in report["pairs"]}


@pytest.mark.parametrize("kind", ["f16", "q4_0"])
def test_a_llama_against_its_gguf(diff, kind):
    converted = as_gguf(in_gguf_order(llama()), kind)
    report = diff(llama(), converted)
    assert partners(report) == {f"{hub}.weight": f"{name}.weight" for hub, name, _ in LLAMA}
    assert {(pair["b"].split(".")[-2], pair["transform"]) for pair in report["pairs"] if pair["transform"]} == {
        ("attn_q", "permute 4 heads"),
        ("attn_k", "permute 2 heads"),
    }
    assert report["findings"] == diff(converted, llama())["findings"] == []


def test_an_architecture_that_is_not_known_may_permute_or_not(diff):
    for permutes in (True, False):
        assert diff(llama(), as_gguf(in_gguf_order(llama(), permutes), architecture="novel"))["passed"]


def test_gemma_norms_gain_one(diff):
    converted = {name: values + (values.ndim == 1) for name, values in in_gguf_order(llama(), False).items()}
    report = diff(llama(), as_gguf(converted, architecture="gemma"))
    assert report["passed"] and pairs_of(report)["model.norm.weight"]["transform"] == "A + 1"


def test_mamba_stores_the_negated_exponential(diff):
    logarithm = normal(1, 32, 16, scale=1)
    report = diff(
        {"backbone.layers.0.mixer.A_log": logarithm}, as_gguf({"blk.0.ssm_a": -np.exp(logarithm)}, "f16", "mamba")
    )
    assert report["passed"] and report["pairs"][0]["transform"] == "-exp(A)"


def test_a_tied_head_is_compared_with_the_embedding(diff):
    hub, converted = llama(), as_gguf(in_gguf_order(llama()))
    report = diff(hub | {"lm_head.weight": hub["model.embed_tokens.weight"]}, converted)
    assert report["passed"] and pairs_of(report)["lm_head.weight"]["matched_by"] == "tied"
    assert errors_of(diff(hub | {"lm_head.weight": normal(99, 2048, 64)}, converted)) == {
        ("excess-error", "lm_head.weight")
    }


@pytest.mark.parametrize(
    ("names_nodes", "names_biases", "matched_by"),
    [(True, False, "graph"), (False, True, "graph"), (False, False, "content")],
)
def test_an_encoder_against_its_onnx_export(diff, names_nodes, names_biases, matched_by):
    report = diff(encoder(), exported(encoder(), names_nodes, names_biases))
    assert report["identical"], report["findings"]
    for number, module in enumerate(MODULES, 100):
        pair = pairs_of(report)[f"{module}.weight"]
        assert (pair["b"], pair["matched_by"], pair["transform"]) == (f"onnx::MatMul_{number}", matched_by, "transpose")


def test_exports_that_are_numbered_differently_pair_by_position(diff):
    report = diff(exported(encoder(), False, False), exported(encoder(), False, False, first_number=103))
    assert report["identical"] and {pair["matched_by"] for pair in report["pairs"]} == {"graph"}


def test_position_alone_pairs_nothing(diff):
    other = {name: normal(500 + seed, *values.shape) for seed, (name, values) in enumerate(encoder().items())}
    assert diff(exported(encoder(), False, False), exported(other, False, False, first_number=900))["pairs"] == []


def test_prefixes_and_suffixes(diff):
    a = {"module.block.0.conv.weight": normal(1, 8, 9), "module.block.0.bn.running_var": normal(2, 8)}
    b = {"block/0/conv/kernel:0": normal(3, 8, 9), "block/0/bn/moving_variance:0": normal(4, 8)}
    assert {(pair["a"], pair["b"], pair["matched_by"]) for pair in diff(a, b)["pairs"]} == {
        (*names, "name_map") for names in zip(a, b, strict=True)
    }


def test_rules_come_before_names(diff):
    a = {"x.1.w": normal(1, 40), "x.22.w": normal(2, 40), "y.w.1": normal(3, 40)}
    b = {"y.w.1": a["x.1.w"], "y.w.22": a["x.22.w"], "z": a["y.w.1"]}
    assert partners(diff(a, b, "--rule", "x.*.w=y.w.*")) == dict(zip(a, b, strict=True))


@pytest.mark.parametrize("noise", [0, 0.01])
def test_thousands_of_renamed_tensors_of_one_shape(diff, noise):
    values, order = normal(1, 3000, 12, 20), np.random.default_rng(2).permutation(3000)
    noisy = values + normal(3, *values.shape, scale=noise)
    b = {f"b{place}": noisy[index].T if index % 2 else noisy[index] for place, index in enumerate(order)}
    report = diff({f"a{index}": one for index, one in enumerate(values)}, b, "--min-sqnr", "10")
    assert partners(report) == {f"a{index}": f"b{place}" for place, index in enumerate(order)}


def test_unrelated_models_have_nothing_in_common(diff):
    def model(prefix, seed):
        tensors = {f"{prefix}{n}": normal(seed + n, 32, 32) for n in range(50)}
        tensors |= {f"{prefix}gain{n}": 1 + normal(seed + 50 + n, 32, scale=0.01) for n in range(50)}
        return tensors | {f"{prefix}zeros": np.zeros(32, "f4")}

    report = diff(model("a", 0), model("b", 1000))
    assert (report["pairs"], errors_of(report)) == ([], {("nothing-in-common", None)})
    assert "nothing in common" in report["summary"]
    report = diff(model("a", 0) | {"fc": normal(7000, 9, 9)}, model("b", 1000) | {"fc": normal(7001, 9, 9)})
    assert "nothing in common" in report["summary"] and "fc" in pairs_of(report)


def test_content_needs_a_clear_best(diff):
    w = normal(1, 40, 40)
    assert (
        diff({"w": w}, {name: w + normal(seed, 40, 40, scale=0.01) for seed, name in enumerate("xy", 2)})["pairs"] == []
    )


def test_constants_that_an_exporter_merged(diff):
    a = {"w": normal(1, 40, 40), "gain1": np.ones(40, "f4"), "gain2": np.ones(40, "f4")}
    assert partners(diff(a, {"w": a["w"], "gain1": a["gain1"]}))["gain2"] == "gain1"


@pytest.mark.parametrize("axes", [(0, 2, 3, 1), (2, 3, 1, 0), (1, 2, 3, 0)])
@pytest.mark.parametrize("prefix", ["conv", "const_fold_opt__"])
def test_convolution_layouts(diff, axes, prefix):
    shapes = [(16, 3, 3, 3), (24, 16, 3, 3), (32, 24, 5, 5), (32, 1, 3, 3), (8, 32, 1, 1)]
    a = {f"conv{n}": normal(n, *shape) for n, shape in enumerate(shapes)}
    report = diff(a, {f"{prefix}{n}": values.transpose(axes) for n, values in enumerate(a.values())})
    assert report["identical"], report["findings"]
    assert pairs_of(report)["conv1"]["transform"] == f"transpose({','.join(map(str, axes))})"


def test_a_sparse_tensor_is_transposed_too(diff):
    w = normal(1, 300, 200) * (normal(2, 300, 200) > 0.17)
    assert diff({"w": w}, {"w": w.T})["identical"]


@pytest.mark.parametrize("axis", [0, 1])
def test_fused_projections_are_split(diff, axis):
    parts = {"q": normal(1, 64, 48), "k": normal(2, 16, 48), "v": normal(3, 16, 48)}
    fused = {"attention": np.concatenate(list(parts.values())).swapaxes(0, axis)}
    report = diff(fused, parts)
    slices = {pair["b"]: pair["a_part"].removeprefix(":,") for pair in report["pairs"]}
    assert (report["identical"], slices) == (True, {"q": "0:64", "k": "64:80", "v": "80:96"})
    assert diff(parts, fused)["identical"]


def test_stacked_experts_are_split(diff):
    experts = {f"experts.{n}.w1": normal(n, 20, 32) for n in range(12)}
    report = diff(experts, as_gguf({"blk.0.ffn_gate_exps.weight": np.stack(list(experts.values()))}, "q4_0"))
    assert report["passed"] and pairs_of(report)["experts.10.w1"]["b_part"] == "10:11"


def test_unscaled_integers_get_a_fitted_scale(diff):
    w, bias = normal(1, 24, 300) * np.linspace(1, 5, 24, dtype="f4")[:, None], normal(2, 24, scale=1)
    codes, step = int8_per_row(w)
    whole = np.rint(w * 100).astype("i1")
    a = {"fc.weight": w, "fc.bias": bias, "whole": whole * np.float32(0.25)}
    report = diff(a, {"fc.weight": codes, "fc.bias": np.rint(bias / (step * 0.02)).astype("i4"), "whole": whole})
    assert report["passed"], report["findings"]
    scale, exact = pairs_of(report)["fc.weight"]["scale"], pairs_of(report)["whole"]
    assert_allclose((scale["axis"], scale["min"], scale["max"]), (0, step.min(), step.max()), rtol=2e-3)
    assert (exact["rmse"], exact["identical"], exact["transform"]) == (0, False, "scale B by 0.25")


def with_batch_norms():
    tensors = {}
    for n in range(2):
        tensors[f"conv{n}.weight"] = normal(10 * n, 16, 8, 3, 3)
        for seed, name in enumerate(("weight", "bias", "running_mean", "running_var"), 10 * n + 1):
            tensors[f"bn{n}.{name}"] = np.exp(normal(seed, 16, scale=1)) / 10
    return tensors | {"conv1.bias": normal(30, 16)}


def folded(tensors, epsilon=1e-5, spoil=lambda weights: None):
    nodes, weights = [], {}
    for n in range(2):
        factor = tensors[f"bn{n}.weight"] / np.sqrt(tensors[f"bn{n}.running_var"] + np.float32(epsilon))
        bias = factor * (tensors.get(f"conv{n}.bias", 0) - tensors[f"bn{n}.running_mean"]) + tensors[f"bn{n}.bias"]
        weights |= {f"{n}0": tensors[f"conv{n}.weight"] * factor[:, None, None, None], f"{n}1": bias}
        nodes.append(node("Conv", ["y0" if n else "x", f"{n}0", f"{n}1"], [f"y{n}"]))
    spoil(weights)
    return onnx(nodes, weights)


@pytest.mark.parametrize("epsilon", [1e-5, 1e-3, 3e-3])
def test_folded_batch_norms_are_worked_out(diff, epsilon):
    source = with_batch_norms()
    report = diff(source, folded(source, epsilon))
    assert partners(report) == {"conv0.weight": "00", "bn0.bias": "01", "conv1.weight": "10", "conv1.bias": "11"}
    assert not any(pair["identical"] for pair in report["pairs"]) and report["only_b"] == []
    assert diff(folded(source, epsilon), source)["findings"] == []


@pytest.mark.parametrize(("name", "tensor"), [("10", "conv1.weight"), ("11", "conv1.bias")])
def test_a_wrong_fold_fails(diff, name, tensor):
    def spoil(weights):
        weights[name][5] *= 1.2

    assert {tensor for _, tensor in errors_of(diff(with_batch_norms(), folded(with_batch_norms(), spoil=spoil)))} == {
        tensor
    }


@pytest.mark.parametrize("epsilon", [1e-5, 1e-3])
@pytest.mark.parametrize("is_quantized", [False, True])
def test_a_folded_bias_is_found_by_content_and_tells_the_epsilon(diff, epsilon, is_quantized):
    source, weights = with_batch_norms(), {}
    folded(source, epsilon, weights.update)
    b = {f"const_{name}": values for name, values in weights.items()}
    for name in ("00", "10") if is_quantized else ():
        codes, step = int8_per_row(b.pop(f"const_{name}").reshape(16, -1))
        b |= {f"conv{name[0]}.weight": codes, f"conv{name[0]}.weight_scale": step[:, None]}
    found = partners(diff(source, b))
    assert (found["bn0.bias"], found["conv1.bias"]) == ("const_01", "const_11")
