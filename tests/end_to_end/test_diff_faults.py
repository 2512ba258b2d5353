"""Faults planted in a converted copy fail the verdict, and are named."""

import json

import numpy as np
import pytest
from diff_models import (
    HEADS,
    Differ,
    as_gguf,
    encoder,
    errors_of,
    exported,
    in_gguf_order,
    int8_per_row,
    llama,
    messages_of,
    normal,
    pairs_of,
    permuted,
    swapped,
)
from harness import safetensors
from hub_files import zipped
from protobuf_models import node, onnx

QUERY, KEY, VALUE, OUTPUT = (f"model.layers.1.self_attn.{letter}_proj.weight" for letter in "qkvo")
EMBEDDING = "model.embed_tokens.weight"


@pytest.fixture
def diff(tmp_path):
    return Differ(tmp_path)


@pytest.fixture(params=["f16", "q4_0"])
def against_llama(request, diff):
    return lambda converted, **options: diff(llama(), as_gguf(converted, request.param, **options))


@pytest.fixture
def converted():
    return in_gguf_order(llama())


def test_one_zeroed_row(against_llama, converted):
    converted["token_embd.weight"][1234] = 0
    report = against_llama(converted)
    assert errors_of(report) == {("channel-error", EMBEDDING)} and "row 1234 is all zero in B" in messages_of(report)
    assert report["pairs"][0]["worst_channel"] == {"a": "1234,:", "b": "1234,:", "count": 1, "total": 2048}


def test_one_zeroed_column(against_llama, converted):
    converted["token_embd.weight"][:, 17] = 0
    assert "column 17 is all zero in B" in messages_of(against_llama(converted))


@pytest.mark.parametrize("columns", [3, 9, 63])
def test_a_zeroed_row_or_column_among_short_rows(diff, columns):
    w = normal(1, 5000, columns)
    for where, message in ((np.s_[4321], "row 4321 is all zero in B"), (np.s_[:, 2], "column 2 is all zero in B")):
        spoiled = w.astype("f2")
        spoiled[where] = 0
        report = diff({"w": w}, {"w": spoiled})
        assert message in messages_of(report) and report["pairs"][0]["worst_channel"]["count"] == 1
    assert diff({"w": w}, {"w": w.astype("f2")})["passed"]


def test_a_zeroed_row_is_named_on_both_sides(diff, against_llama, converted):
    converted["blk.1.attn_q.weight"][1] = 0
    assert "row 8 (row 1 in B) is all zero" in messages_of(against_llama(converted))
    broken = encoder()
    broken["layer.0.dense.weight"][:, 5] = 0
    assert "column 5 (row 5 in B) is all zero" in messages_of(diff(encoder(), exported(broken)))


def test_k_and_v_swapped(against_llama, converted):
    report = against_llama(swapped(converted, "blk.1.attn_k.weight", "blk.1.attn_v.weight"))
    assert errors_of(report) == {("swapped", KEY), ("swapped", VALUE)} and "probably swapped" in messages_of(report)
    assert pairs_of(report)[KEY]["b"] == "blk.1.attn_k.weight"


def test_a_tensor_written_twice(against_llama, converted):
    report = against_llama(converted | {"blk.1.attn_v.weight": converted["blk.0.attn_v.weight"]})
    assert errors_of(report) == {("swapped", VALUE)} and "layers.0.self_attn.v_proj" in messages_of(report)


@pytest.mark.parametrize("names_nodes", [True, False])
def test_k_and_v_swapped_in_an_export(diff, names_nodes):
    names = "layer.1.key.weight", "layer.1.value.weight"
    broken = swapped(encoder(), *names)
    assert errors_of(diff(encoder(), exported(broken, names_nodes))) == {("swapped", name) for name in names}
    report = diff(exported(encoder(), False, False), exported(broken, False, False, first_number=200))
    assert errors_of(report) == {("swapped", "onnx::MatMul_105"), ("swapped", "onnx::MatMul_106")}


def test_swaps_under_names_that_no_map_knows(diff):
    a = {"attn.k": normal(1, 16, 48), "attn.v": normal(2, 16, 48), "attn.q": normal(3, 16, 48)}
    b = {"key": a["attn.v"], "value": a["attn.k"], "query": a["attn.q"]}
    assert errors_of(diff(a, b)) == {("swapped", "attn.k"), ("swapped", "attn.v")}
    assert errors_of(diff(a, {"all": np.concatenate([b["query"], b["key"], b["value"]])})) == {("swapped", "attn.k")}
    a = {f"layer{n}": normal(n, 16, 48) for n in range(8)}
    b = swapped({f"block{n}": a[f"layer{n}"] for n in range(8)}, "block2", "block6")
    assert errors_of(diff(a, b)) == {("swapped", "layer2"), ("swapped", "layer6")}


@pytest.mark.parametrize(
    ("order", "wrong"), [((0, 1, 2), ""), ((1, 3, 5), ""), ((0, 2, 1), "12"), ((2, 1, 0), "02"), ((4, 3, 5), "01")]
)
def test_layers_out_of_order_under_a_new_prefix(diff, order, wrong):
    a = {f"layers.{n}.w": normal(n, 16, 48) for n in range(3)}
    b = {f"h.{place}.w": values for place, values in zip(order, a.values(), strict=True)}
    assert errors_of(diff(a, b)) == {("swapped", f"layers.{n}.w") for n in wrong}


def test_weights_wired_to_each_others_operator(diff):
    def wired(first, second):
        nodes = [node("MatMul", ["x", first], ["p"], "/k/MatMul"), node("MatMul", ["x", second], ["q"], "/v/MatMul")]
        return onnx(nodes, {"k": normal(1, 16, 48), "v": normal(2, 16, 48)})

    assert errors_of(diff(wired("k", "v"), wired("v", "k"))) == {("swapped", "k"), ("swapped", "v")}


@pytest.mark.parametrize(("heads", "key_heads", "wrong"), [(4, 2, 0), (8, 2, 3), (4, 4, 3), (8, 4, 6)])
def test_a_head_count_that_contradicts_the_configuration(diff, converted, heads, key_heads, wrong):
    config = json.dumps({"num_attention_heads": heads, "num_key_value_heads": key_heads}).encode()
    hub = zipped({"config.json": config, "model.safetensors": safetensors(llama())})
    assert [rule for rule, _ in errors_of(diff(hub, as_gguf(converted)))] == ["head-permutation"] * wrong


def test_a_forgotten_permutation(against_llama, converted):
    report = against_llama(converted | {"blk.1.attn_q.weight": llama()[QUERY]})
    assert errors_of(report) == {("head-permutation", QUERY)} and "forgotten" in messages_of(report)
    assert len(errors_of(against_llama(in_gguf_order(llama(), permutes=False)))) == 6
    report = against_llama(converted | {"blk.1.attn_q.weight": llama()[QUERY]}, architecture="novel")
    assert errors_of(report) == {("head-permutation", QUERY)}


def test_a_permutation_that_does_not_belong(diff, against_llama, converted):
    assert {rule for rule, _ in errors_of(against_llama(converted, architecture="qwen2"))} == {"head-permutation"}
    report = diff(as_gguf(converted), as_gguf(converted | {"blk.1.attn_q.weight": llama()[QUERY]}))
    assert errors_of(report) == {("head-permutation", "blk.1.attn_q.weight")}


def test_a_wrong_head_count_shows_as_a_difference(against_llama, converted):
    report = against_llama(converted | {"blk.1.attn_q.weight": permuted(llama()[QUERY], HEADS // 2)})
    assert errors_of(report) == {("head-permutation", QUERY)} and pairs_of(report)[QUERY]["cosine"] < 0.7
    assert '"permute 2 heads", but the files declare 4' in messages_of(report)


def test_a_square_matrix_wrongly_transposed(diff, against_llama, converted):
    report = against_llama(converted | {"blk.1.attn_output.weight": llama()[OUTPUT].T})
    assert errors_of(report) == {("transposed", OUTPUT)} and "transposed by mistake" in messages_of(report)
    assert errors_of(diff(llama(), llama() | {OUTPUT: llama()[OUTPUT].T})) == {("transposed", OUTPUT)}


@pytest.mark.parametrize("has_names", [True, False])
def test_a_square_matrix_that_an_export_did_not_transpose(diff, has_names):
    name = "layer.0.dense.weight"
    report = diff(encoder(), exported(encoder() | {name: encoder()[name].T}, has_names, has_names))
    assert errors_of(report) == {("transposed", name)} and "forgotten" in messages_of(report)


def test_a_square_matrix_left_out_when_all_others_are_transposed(diff):
    a = {"in": normal(1, 20, 30), "mid": normal(2, 30, 30), "up": normal(3, 30, 40), "out": normal(4, 40, 10)}
    b = {name: values.T for name, values in a.items()}
    assert diff(a, b)["identical"]
    assert errors_of(diff(a, b | {"mid": a["mid"]})) == {("transposed", "mid")}


def test_the_squares_of_every_layer_left_out(diff):
    a = {name: values for name, values in llama().items() if name != EMBEDDING}
    b = {name: values if len(values) == values.shape[-1] else values.T for name, values in a.items()}
    assert errors_of(diff(a, b)) == {("transposed", name) for name in a if "q_proj" in name or "o_proj" in name}


@pytest.mark.parametrize(("shape", "passes"), [((4, 5, 30), True), ((600, 1), True), ((10, 60), False)])
def test_a_reshape_must_merge_or_split_axes(diff, shape, passes):
    report = diff({"w": normal(1, 20, 30)}, {"w": normal(1, 20, 30).reshape(shape)})
    assert errors_of(report) == (set() if passes else {("shape", "w")})


@pytest.mark.parametrize("factor", [0.92, 1.15])
def test_a_factor_that_coarse_steps_would_hide(diff, converted, factor):
    converted["token_embd.weight"] *= factor
    assert errors_of(diff(llama(), as_gguf(converted, "q4_0"))) == {("scaled", EMBEDDING)}


def test_a_reshape_in_place_of_a_transpose(diff):
    report = diff({"w": normal(1, 20, 30)}, {"w": normal(1, 20, 30).reshape(30, 20)})
    assert errors_of(report) == {("transposed", "w")} and "reshaped" in messages_of(report)


def test_an_overflow_to_infinity(diff):
    hub = llama()
    hub[VALUE][3, 4] = 70000
    report = diff(hub, as_gguf(in_gguf_order(hub)))
    assert errors_of(report) == {("nonfinite", VALUE)} and "overflow of float16" in messages_of(report)
    assert report["findings"][0]["position"] == [3, 4]


def test_a_norm_with_the_wrong_offset(against_llama, converted):
    report = against_llama(converted | {"output_norm.weight": converted["output_norm.weight"] + 1})
    assert errors_of(report) == {("norm-offset", "model.norm.weight")}
    report = against_llama(in_gguf_order(llama(), permutes=False), architecture="gemma")
    assert {rule for rule, _ in errors_of(report)} == {"norm-offset"} and "forgotten" in messages_of(report)


@pytest.mark.parametrize("factor", [8, np.linspace(1, 3, 32, dtype="f4")[:, None]])
def test_a_scale_that_nothing_accounts_for(against_llama, converted, factor):
    report = against_llama(converted | {"blk.1.attn_v.weight": converted["blk.1.attn_v.weight"] * factor})
    assert errors_of(report) == {("scaled", VALUE)} and pairs_of(report)[VALUE]["scale"] is not None


def test_a_fitted_scale_hides_no_zeroed_row(diff):
    w = normal(1, 24, 300) * np.linspace(1, 5, 24, dtype="f4")[:, None]
    codes = int8_per_row(w)[0]
    codes[2] = 0
    assert "row 2 is all zero in B" in messages_of(diff({"w": w}, {"w": codes}))


def test_a_lost_part_of_a_fused_tensor(diff):
    parts = {"q": normal(1, 16, 48), "k": normal(2, 16, 48), "v": normal(3, 16, 48)}
    report = diff({"all": np.concatenate(list(parts.values()))}, {"q": parts["q"], "v": parts["v"]})
    assert errors_of(report) == {("unpaired", "all")} and "1536 of the 2304" in messages_of(report)
