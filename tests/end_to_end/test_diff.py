"""What a diff measures, how it decides, and how it answers."""

import json
import xml.etree.ElementTree as ElementTree

import numpy as np
import pytest
from diff_models import Differ, errors_of, int8_per_row, messages_of, normal, pairs_of
from harness import Stored, bfloat16, cli, safetensors
from numpy.testing import assert_allclose, assert_array_equal
from protobuf_models import node, onnx


@pytest.fixture
def diff(tmp_path):
    return Differ(tmp_path)


@pytest.mark.parametrize(
    ("dtype", "scale"), [("f4", 1), ("f4", 1e30), ("f4", 1e-40), ("f2", 1), ("f8", 1e200), ("f8", 1e-200)]
)
@pytest.mark.parametrize("shape", [(7,), (33, 77), (3, 5, 7, 11), (1100, 2051)])
def test_the_numbers_are_those_of_numpy(diff, dtype, scale, shape):
    a = (normal(1, *shape).astype("f8") * scale).astype(dtype)
    b = (a + normal(2, *shape, scale=1e-3).astype("f8") * scale * (normal(3, *shape) > -0.02)).astype(dtype)
    x, y = a.astype(np.longdouble), b.astype(np.longdouble)
    pair = diff({"w": a}, {"w": b})["pairs"][0]
    assert_allclose(pair["rmse"], float(np.sqrt(np.mean((x - y) ** 2))), rtol=1e-5)
    assert_allclose(pair["max_error"], float(np.abs(x - y).max()), rtol=1e-6)
    assert np.abs(x - y)[tuple(pair["max_error_at"])] == np.abs(x - y).max()
    assert_allclose(pair["sqnr_db"], float(10 * np.log10(np.sum(x * x) / np.sum((x - y) ** 2))), atol=1e-4)
    assert_allclose(pair["cosine"], float(np.sum(x * y) / np.sqrt(np.sum(x * x) * np.sum(y * y))), atol=1e-7)
    assert (pair["changed"], pair["identical"], pair["passed"]) == (np.mean(a != b), False, False)


def test_a_model_is_identical_to_itself(diff):
    model = {
        "w": normal(1, 40, 40),
        "zeros": np.zeros(40, "f4"),
        "odd": np.array([np.nan, np.inf, -np.inf, 1], "f4"),
        "empty": np.zeros((0, 3), "f4"),
        "scalar": np.float64(3),
        "flags": np.array([True, False]),
        "large": np.array([2**64 - 1], "u8"),
    }
    report = diff(model, model)
    assert (report["identical"], report["findings"], report["only_a"], report["only_b"]) == (True, [], [], [])
    found = [(p["identical"], p["rmse"], p["sqnr_db"], p["cosine"], p["transform"]) for p in report["pairs"]]
    assert found == [(True, 0, "Infinity", 1, None)] * len(model)


@pytest.mark.parametrize(
    ("a", "b", "error"),
    [
        (np.array([2**62], "i8"), np.array([2**62 + 1], "i8"), 1),
        (np.array([2**64 - 1], "u8"), np.array([-1], "i8"), 2.0**64),
        (np.array([2**53 + 1], "i8"), np.array([2**53], "f8"), 1),
        (np.array([2**31 - 1], "i4"), np.array([2**31 - 2], "i4"), 1),
        (np.array([2**60], "i8"), np.array([2**60], "u8"), 0),
    ],
)
def test_wide_integers_compare_exactly(diff, a, b, error):
    pair = diff({"n": a}, {"n": b})["pairs"][0]
    assert (pair["identical"], pair["max_error"]) == (error == 0, error)


def test_the_thread_count_changes_no_digit(diff):
    a = {"w": normal(1, 2500, 2000), "t": normal(2, 1500, 1700)}
    b = {"w": a["w"].astype("f2"), "t": a["t"].T.astype("f2")}
    assert diff(a, b, "--threads", "1") == diff(a, b, "--threads", "3")


@pytest.mark.parametrize("shape", [(300, 2304), (515, 256), (1000, 333)])
def test_a_transposed_pair_has_the_numbers_of_a_plain_one(diff, shape):
    a, b = normal(1, *shape), normal(1, *shape).astype("f2")
    b[299, 200] = 0.5
    plain, transposed = (diff({"w": a}, {"w": values})["pairs"][0] for values in (b, b.T))
    assert (transposed["transform"], transposed["max_error_at"]) == ("transpose", [299, 200])
    assert transposed["changed"] == plain["changed"] and transposed["rmse"] == pytest.approx(plain["rmse"], 1e-6)


def test_a_change_among_the_values_that_are_not_finite_fails_every_threshold(diff):
    a = normal(1, 50, 50)
    b = a.copy()
    a[0, :2] = b[0, :2] = np.nan, np.inf
    b[7, 9] = np.nan
    report = diff({"w": a}, {"w": b}, "--min-sqnr", "0")
    pair, finding = report["pairs"][0], report["findings"][0]
    assert (pair["nonfinite_changed"], pair["rmse"], pair["identical"], report["passed"]) == (1, 0, False, False)
    assert (finding["rule"], finding["position"], finding["count"]) == ("nonfinite", [7, 9], 1)


@pytest.mark.parametrize("shape", [(400, 700), (40, 5000)])
def test_one_bad_channel_of_a_large_cast(diff, shape):
    w = normal(1, *shape)
    w[3] = 0
    for where, text in ((np.s_[30], "30,:"), (np.s_[:, 650], ":,650")):
        cast = w.astype("f2")
        cast[where] *= 1.01
        assert diff({"w": w}, {"w": cast})["pairs"][0]["worst_channel"]["a"] == text
    w[20, 20] = np.nan
    assert diff({"w": w}, {"w": w.astype("f2")})["findings"] == []


def test_casts_pass_and_more_than_a_cast_fails(diff):
    w = normal(1, 90, 70) * np.logspace(-9, 2, 90, dtype="f4")[:, None]
    assert diff({"w": w}, {"w": w.astype("f2")})["passed"]
    assert diff({"w": w}, {"w": bfloat16(w)[0]})["passed"]
    w = normal(1, 90, 70)
    assert errors_of(diff({"w": w}, {"w": bfloat16(w)[1].astype("f2")})) == {("excess-error", "w")}


def dequantizing(codes, step):
    nodes = [node("DequantizeLinear", ["w_quantized", "s"], ["d"], axis=0), node("Gemm", ["x", "d"], ["y"], transB=1)]
    return onnx(nodes, {"w_quantized": codes, "s": step})


def test_a_quantized_side_has_its_error_in_steps(diff):
    w = normal(1, 64, 200)
    codes, step = int8_per_row(w)
    report = diff({"w": w}, dequantizing(codes, step))
    pair, in_steps = report["pairs"][0], (w - codes * step[:, None]) / step[:, None]
    assert (report["findings"], report["only_b"], pair["b_dtype"], pair["steps"]["side"]) == ([], [], "int8", "b")
    expected = np.sqrt(np.mean(in_steps**2)), np.abs(in_steps).max()
    assert_allclose((pair["steps"]["rms"], pair["steps"]["max"]), expected, rtol=1e-4)


def test_cutting_instead_of_rounding_is_a_warning(diff):
    w = normal(1, 64, 200)
    step = int8_per_row(w)[1]
    report = diff({"w": w}, dequantizing((w / step[:, None]).astype("i1"), step))
    assert report["passed"] and [finding["rule"] for finding in report["findings"]] == ["rounding"]


def test_a_scale_that_leaves_nothing_explains_nothing(diff):
    report = diff({"w": normal(1, 64, 200)}, dequantizing(np.zeros((64, 200), "i1"), np.full(64, 10, "f4")))
    assert errors_of(report) == {("excess-error", "w")}


@pytest.mark.parametrize(("largest", "errors"), [(1, {("coarse-scale", "w")}), (7, set())])
def test_a_byte_may_hold_four_bits_but_not_two(diff, largest, errors):
    w = normal(1, 64, 200)
    step = np.abs(w).max(1) / largest
    assert errors_of(diff({"w": w}, dequantizing(np.rint(w / step[:, None]).astype("i1"), step))) == errors


def test_integers_without_a_scale_are_a_warning(diff):
    report = diff({"w": normal(1, 64, 200)}, {"w": int8_per_row(normal(1, 64, 200))[0]})
    assert [(finding["rule"], finding["severity"]) for finding in report["findings"]] == [("lost-scale", "warning")]


def test_an_underflow_to_zero(diff):
    a = {"w": normal(1, 30, 30, scale=1e-9), "bias": normal(2, 30, scale=1e-9)}
    findings = diff(a, {name: values.astype("f2") for name, values in a.items()})["findings"]
    found = [(finding["rule"], finding["tensor"], finding["severity"]) for finding in findings]
    assert found == [("underflow", "w", "error"), ("underflow", "bias", "warning")]


@pytest.mark.parametrize("noise", [0, 1e-3])
@pytest.mark.parametrize(("where", "name"), [(np.s_[3], "row 3"), (np.s_[:, 5], "column 5")])
def test_a_zeroed_channel_fails_every_threshold(diff, noise, where, name):
    tuned = normal(1, 160, 64) + normal(2, 160, 64, scale=noise)
    tuned[where] = 0
    report = diff({"w": normal(1, 160, 64)}, {"w": tuned}, "--min-sqnr", "10")
    assert errors_of(report) == {("channel-error", "w")} and f"{name} is all zero in B" in messages_of(report)


def test_ignoring_everything_is_refused(diff):
    paths = diff.paths({"w": normal(1, 4)}, {"w": normal(2, 4)})
    assert b"no tensor to compare" in cli("diff", *paths, "--ignore", "*", status=2).stderr
    assert diff({}, {})["summary"].startswith("Nothing to compare")


def test_the_table_puts_weights_first_under_short_names(diff):
    w = normal(1, 64, 200)
    codes, step = int8_per_row(w)
    a = {"net.w": w, "net.steps": np.int64(0), "net.t": normal(2, 9)}
    b = dequantizing(codes, step)
    rows = cli("diff", *diff.paths(a, a | {"net.w": w.astype("f2")})).stdout.decode().splitlines()[3:7]
    assert "A: net.*" in rows[0] and [row.split()[2] for row in rows[1:]] == ["w", "t", "steps"]
    assert b"dequantized" not in cli("diff", *diff.paths({"w": w}, b)).stdout


def test_thresholds_replace_the_default(diff):
    a = {"near": normal(1, 30, 30), "far": normal(2, 30, 30), "same": normal(3, 30)}
    b = a | {"near": a["near"] + normal(4, 30, 30, scale=5e-5), "far": a["far"] + normal(5, 30, 30, scale=2e-3)}
    report = diff(a, b)
    assert [(pair["a"], pair["passed"]) for pair in report["pairs"]] == [
        ("far", False),
        ("near", False),
        ("same", True),
    ]
    assert errors_of(diff(a, b, "--min-sqnr", "40")) == {("min-sqnr", "far")}
    assert diff(a, b, "--min-sqnr", "20")["passed"]
    assert diff(a, b, "--ignore", "*ar")["identical"]


def test_a_lost_weight_fails_and_other_absences_do_not(diff):
    kept = {"w": normal(1, 30, 30)}
    harmless = {"steps": np.int64(9), "rotary.inv_freq": normal(2, 8), "w.bias": np.zeros(30, "f4")}
    harmless["gain"] = np.ones(30, "f4")
    assert diff(kept | harmless, kept)["findings"] == []
    assert len(errors_of(diff(kept | harmless, kept, "--unpaired", "fail"))) == 4
    more = kept | {"extra": normal(3, 30, 30)}
    assert (errors_of(report := diff(more, kept)), report["only_a"]) == ({("unpaired", "extra")}, ["extra"])
    assert diff(more, kept, "--unpaired", "allow")["passed"]
    assert [finding["severity"] for finding in diff(kept, more)["findings"]] == ["warning"]


def test_a_bias_that_a_graph_loses_fails_and_a_mask_does_not(diff):
    weights = {"w": normal(1, 30, 30), "7": normal(2, 30), "8": np.triu(np.full((30, 30), -1e9, "f4"))}
    nodes = [node("MatMul", ["x", "w"], ["p"]), node("Add", ["p", "7"], ["q"]), node("Add", ["q", "8"], ["y"])]
    report = diff(onnx(nodes, weights), onnx(nodes[:1], {"w": weights["w"]}))
    assert (errors_of(report), report["operators"]) == ({("unpaired", "7")}, [{"type": "Add", "a": 2, "b": 0}])


def test_other_sizes_under_one_name_stay_paired(diff):
    report = diff({"w": normal(1, 30, 30)}, {"w": normal(1, 31, 30)})
    assert (errors_of(report), report["pairs"][0]["rmse"], report["only_a"]) == ({("shape", "w")}, None, [])
    assert "[30, 30] in A and [31, 30] in B" in messages_of(report)


def test_what_cannot_be_read_fails(diff):
    model = {"w": normal(1, 30), "z": Stored("C64", (2,), bytes(16))}
    assert errors_of(diff(model, model, "--min-sqnr", "0")) == {("unavailable", "z")}


def test_changed_metadata_is_listed(diff):
    a, b = (safetensors({"w": normal(1, 4)}, keys) for keys in ({"step": "1", "by": "x"}, {"step": "2", "by": "x"}))
    assert diff(a, b)["metadata"] == [{"key": "step", "a": "1", "b": "2"}]


def test_the_report_formats(diff):
    name = "w<\x1b[0m"
    paths = diff.paths({name: normal(1, 30, 30)}, {name: normal(2, 30, 30)})
    text = cli("diff", *paths, status=1).stdout.decode()
    assert "FAIL" in text and "\x1b" not in text and text.splitlines()[-1].startswith("Failed: 1 of 1 pair")
    junit = ElementTree.fromstring(cli("diff", *paths, "--format", "junit", status=1).stdout)
    assert any("SQNR" in failure.get("message") for failure in junit.iter("failure"))
    sarif = json.loads(cli("diff", *paths, "--format", "sarif", status=1).stdout)
    assert [result["ruleId"] for result in sarif["runs"][0]["results"]] == ["excess-error"]


@pytest.fixture(scope="module")
def stored(server):
    a = {"other": normal(3, 5), "w": normal(1, 20, 30)}
    b = {"other": normal(3, 6), "v": (a["w"] + normal(2, 20, 30, scale=1e-3)).T}
    path = f"{server.store(safetensors(a))}/diff/{server.store(safetensors(b)).rsplit('/', 1)[1]}"
    return path, a["w"], b["v"].T


def test_the_verdict_over_http(server, stored):
    path = stored[0]
    assert (server.get(path).status, server.get(f"{path}?fail=true").status) == (200, 409)
    reply = server.request("POST", f"{path}?fail=true", {"rules": ["w=v"], "ignore": ["other"], "min_sqnr": 20})
    assert (reply.status, pairs_of(reply.json)["w"]["matched_by"]) == (200, "rule")
    for bad in ({"rules": ["w"]}, {"rules": ["w*=v"]}, {"rules": ["x=v"]}, {"min_sqnr": "high"}, {"unpaired": "no"}):
        assert server.request("POST", path, bad).status == 400


def test_a_closer_look_at_one_pair(server, stored):
    path, a, b = stored
    pair = f"{path}/pairs/{pairs_of(server.get(path).json)['w']['index']}"
    assert_array_equal(server.get(f"{pair}/values?format=npy").array, a - b)
    assert_array_equal(server.get(f"{pair}/values?format=npy&side=b&slice=2:4,::3").array, b[2:4, ::3])
    channels, squares = server.get(f"{pair}/channels?axis=-1").json, np.mean((a - b) ** 2, 0)
    assert_allclose(channels["rmse"], np.sqrt(squares), rtol=1e-5)
    assert_allclose(channels["max_error"], np.abs(a - b).max(0), rtol=1e-5)
    assert_allclose(channels["sqnr_db"], 10 * np.log10(np.mean(a**2, 0) / squares), rtol=1e-5)
    assert server.get(f"{pair}/heatmap.png").body.startswith(b"\x89PNG")
    assert [server.get(f"{path}/pairs/{index}/values").status for index in (0, 2, "x")] == [400, 404, 400]
