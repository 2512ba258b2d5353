"""Each rule finds and locates its fault, and stays silent on what healthy models hold."""

import json
import struct
from xml.etree import ElementTree

import numpy as np
import pytest
from harness import ROOT, Stored, cli, safetensors
from hub_files import torch_zip
from protobuf_models import node, onnx, op, xmodel


def healthy():
    random = np.random.default_rng(3)

    def weight(*shape):
        return random.normal(0, 0.02, shape).astype("f2")

    embedding = weight(300, 256)
    embedding[100:200] = 0
    return {
        "embed_tokens.weight": embedding,
        "token_type_embeddings.weight": np.zeros((2, 256), "f2"),
        "layer.weight": weight(512, 256),
        "layer.bias": np.zeros(512, "f2"),
        "norm.weight": np.ones(512, "f2"),
        "bn.running_var": np.float32([14600, 1e-9, *[0.01] * 300]),
        "attention.mask": np.triu(np.full((64, 64), -np.inf, "f4"), 1),
        "causal": np.triu(np.full((64, 64), -np.inf, "f4"), 1),
        "clip_max": np.float32(np.inf),
        "position_ids": np.arange(2000)[None],
    }


def check(server, tensors, policy=None):
    return server.request("POST", f"{server.store(safetensors(tensors))}/check", policy)


def alarms(reply):
    return [finding for finding in reply.json["findings"] if finding["severity"] != "note"]


def with_nan():
    tensors = healthy()
    tensors["layer.weight"][17, 5] = np.nan
    return tensors


def test_a_healthy_model_has_only_notes(server):
    reply = check(server, healthy())
    assert reply.json["passed"] and not alarms(reply)
    [note] = reply.json["findings"]
    assert (note["rule"], note["count"], note["position"]) == ("dead-channels", 100, [100, 0])


def test_the_sample_passes_in_one_line():
    output = cli("check", ROOT / "samples" / "sample.tflite").stdout.decode()
    assert output.startswith("passed") and output.count("\n") == 1


@pytest.mark.parametrize(
    "name, where, value, rule, severity, position",
    [
        ("layer.weight", (17, 5), np.nan, "nan", "error", [17, 5]),
        ("layer.weight", (511, 255), -np.inf, "infinity", "error", [511, 255]),
        ("layer.weight", (3, 9), 52256, "outlier", "warning", [3, 9]),
        ("norm.weight", 9, 52256, "outlier", "warning", [9]),
        ("layer.weight", ..., 0, "constant-weight", "warning", None),
        ("layer.weight", slice(40, 168), 0, "zero-run", "warning", [40, 0]),
        ("embed_tokens.weight", (200, slice(0, 99)), 0, "zero-run", "warning", [100, 0]),
        ("bn.running_var", 4, -1e-3, "negative-variance", "error", [4]),
    ],
)
def test_a_planted_fault_is_found_and_located(server, name, where, value, rule, severity, position):
    tensors = healthy()
    tensors[name][where] = value
    reply = check(server, tensors)
    [finding] = alarms(reply)
    assert (finding["rule"], finding["severity"], finding["tensor"]) == (rule, severity, name)
    assert finding["index"] == list(tensors).index(name) and finding.get("position") == position
    assert reply.json["passed"] == (severity != "error")


def test_an_infinite_block_scale_is_found(server):
    blocks = np.random.default_rng(4).integers(1, 100, (16, 34), np.uint8)
    blocks[5, :2] = np.float16([np.inf]).view("u1")
    header = struct.pack("<4sIQQQ1sIQQIQ", b"GGUF", 3, 1, 0, 1, b"w", 2, 64, 8, 8, 0)
    model = server.store(header.ljust(96, b"\0") + blocks.tobytes(), "model.gguf")
    [finding] = alarms(server.request("POST", f"{model}/check"))
    assert (finding["rule"], finding["position"], finding["count"]) == ("nonfinite-scale", [2, 32], 32)


@pytest.mark.parametrize(
    "extra, rule",
    [
        ({"q.lora_B.weight": np.zeros((64, 8), "f4"), "q.lora_A.weight": np.eye(8, dtype="f4")}, "idle-adapter"),
        ({"fc.weight": np.zeros((0,), "f4")}, "empty-weight"),
        ({"fc.weight": np.float32([[2e6, *[1] * 99], [0.5] * 100])}, "outlier"),
    ],
)
def test_other_faults(server, extra, rule):
    assert [finding["rule"] for finding in alarms(check(server, {**healthy(), **extra}))] == [rule]


def test_copies_are_noted(server):
    tensors = healthy()
    findings = check(server, {**tensors, "twin.weight": tensors["layer.weight"]}).json["findings"]
    assert [f["tensor"] for f in findings if f["rule"] == "identical-tensors"] == ["twin.weight"]


def test_an_incomplete_report_fails_whatever_is_ignored(server):
    reply = check(server, {"z": np.zeros(2, np.float32), "c": Stored("C64", (1,), bytes(8))}, {"ignore": ["*"]})
    assert not reply.json["passed"] and [finding["rule"] for finding in alarms(reply)] == ["incomplete"]


@pytest.mark.parametrize(
    "policy, passed, rules",
    [
        ({}, False, ["nan"]),
        ({"ignore": ["layer.*"]}, True, []),
        ({"ignore": [{"match": "layer.*", "rules": ["outlier"]}]}, False, ["nan"]),
        ({"ignore": ["layer.*", "decoder.*"]}, False, ["policy"]),
        ({"rules": {"nan": "warning"}}, True, ["nan"]),
        ({"rules": {"nan": "warning"}, "fail_on": "warning"}, False, ["nan"]),
        ({"rules": {"nan": "off"}, "limits": {"max_bytes": 1000, "max_parameters": 1e9}}, False, ["size"]),
        ({"rules": {"nan": "off"}, "limits": {"dtypes": ["float*"]}}, True, []),
        ({"rules": {"nan": "off"}, "limits": {"dtypes": ["float16"]}, "ignore": "c*"}, False, ["dtype"]),
        (
            {"rules": {"nan": "off"}, "thresholds": {"outlier_magnitude": 0, "outlier_ratio": 1.1}},
            True,
            ["outlier"] * 2,
        ),
    ],
)
def test_a_policy_changes_the_verdict(server, policy, passed, rules):
    reply = check(server, with_nan(), policy)
    assert (reply.json["passed"], [finding["rule"] for finding in alarms(reply)]) == (passed, rules)


def test_must_fit_float16_counts_masks_too(server):
    reply = check(server, {"mask": np.float32([0, 65504, -3.4e38])}, {"limits": {"fits_float16": True}})
    assert [(f["rule"], f["position"], f["count"]) for f in alarms(reply)] == [("float16-overflow", [2], 1)]


@pytest.mark.parametrize(
    "policy, cause",
    [
        ({"treshold": {}}, "thresholds"),
        ({"thresholds": {"outlier": 1}}, "outlier_ratio"),
        ({"thresholds": {"outlier_ratio": "NaN"}}, "finite number"),
        ({"limits": {"max_bytes": None}}, "finite number"),
        ({"rules": {"incomplete": "off"}}, "unknown name"),
        ({"rules": {"nan": "fatal"}}, "warning"),
        ({"ignore": [{"glob": "*"}]}, "match"),
    ],
)
def test_a_faulty_policy_is_refused(server, policy, cause):
    reply = check(server, healthy(), policy)
    assert reply.status == 400 and cause in reply.json["detail"]


def test_reports_for_ci_keep_names_as_text(tmp_path):
    name = '<b>&"\x01]]>[x](y)'
    model, policy = tmp_path / "my model.safetensors", tmp_path / "policy.json"
    model.write_bytes(safetensors({name: np.float32([1, np.nan])}))
    suite = ElementTree.fromstring(cli("check", model, "--format", "junit", status=1).stdout)[0]
    assert (suite.get("tests"), suite.get("failures")) == ("2", "2")
    assert suite[1].get("name") == 'nan: <b>&"\\u0001]]>[x](y) at [1]'
    [result] = json.loads(cli("check", model, "--format", "sarif", status=1).stdout)["runs"][0]["results"]
    [location] = result["locations"]
    assert (result["ruleId"], result["level"], location["logicalLocations"][0]["name"]) == ("nan", "error", name)
    assert location["physicalLocation"]["artifactLocation"]["uri"] == "my%20model.safetensors"
    assert "[x](y)" not in result["message"]["text"]
    policy.write_bytes(b'\xef\xbb\xbf{\r\n"rules": {"nan": "note"}}\r\n')
    assert cli("check", model, "--policy", policy).stdout.startswith(b"passed")


def test_one_request_uploads_checks_and_fails(server):
    before = server.get("/v1/models").json
    tensors = {**with_nan(), "unseen": np.float32(1)}
    reply = server.request("POST", "/v1/check?fail=true", safetensors(tensors))
    assert reply.status == 409 and alarms(reply)[0]["rule"] == "nan"
    assert server.get("/v1/models").json == before


def check_file(server, content, name):
    return server.request("POST", f"{server.store(content, name)}/check")


def found(reply):
    return [(finding["rule"], finding["tensor"]) for finding in alarms(reply)]


def random_bytes(*shape):
    return np.random.default_rng(5).integers(100, 130, shape, np.uint8)


@pytest.mark.parametrize("zeroed", [None, "fc.weight_blocks", "fc.weight_scales"])
def test_a_zeroed_part_of_a_packed_layer(server, zeroed):
    tensors = {"fc.weight_blocks": random_bytes(16, 2, 16), "fc.weight_scales": random_bytes(16, 2)}
    if zeroed:
        tensors[zeroed][...] = 0
    assert found(check(server, tensors)) == [("constant-weight", "fc.weight (dequantized)")] * bool(zeroed)


@pytest.mark.parametrize(("zeroed", "rule"), [(slice(None), "constant-weight"), (slice(0, 40000), "zero-run")])
def test_flat_codes_are_judged_as_the_matrix_that_they_give(server, zeroed, rule):
    weights = {"q": random_bytes(1 << 16), "absmax": np.linspace(1, 2, 2048, dtype="f4")}
    weights["q"][zeroed] = 0
    sizes = {"K": 512, "N": 256, "block_size": 64, "quant_type": 1}
    matmul = node("MatMulBnb4", ["x", "q", "absmax"], ["y"], domain="com.microsoft", **sizes)
    assert [name for name, _ in found(check_file(server, onnx([matmul], weights), "m.onnx"))] == [rule]


@pytest.mark.parametrize(("value", "rule"), [(52256, "outlier"), (np.nan, "nan")])
def test_a_fault_in_floats_that_are_rounded_later_is_found_once(server, value, rule):
    weight = np.random.default_rng(6).normal(0, 0.1, (32, 32)).astype("f4")
    weight[3, 4] = value
    fix = op(
        "f",
        "fix",
        weight.shape,
        inputs={"input": "w"},
        fix_point=7,
        bit_width=8,
        if_signed=True,
        round_mode="DPU_ROUND",
    )
    model = xmodel([op("w", "const", weight.shape, data=weight.tobytes()), fix])
    [finding] = alarms(check_file(server, model, "m.xmodel"))
    assert (finding["rule"], finding["position"]) == (rule, [3, 4])


@pytest.mark.parametrize("name", ["patch_embed.proj.weight", "embeddings.projection.weight", "time_embed.0.weight"])
def test_a_layer_that_computes_an_embedding_has_no_unused_rows(server, name):
    assert found(check(server, {name: healthy()["embed_tokens.weight"]})) == [("zero-run", name)]


def test_a_gain_of_zeros_is_noted(server):
    [note] = check(server, {"input_layernorm.weight": np.zeros(64, "f4")}).json["findings"]
    assert (note["rule"], note["severity"]) == ("zero-gain", "note")


@pytest.mark.parametrize(
    ("nodes", "constant", "finding"),
    [
        ([node("QuantizeLinear", ["x", "c"], ["y"])], np.array(np.inf, "f4"), ("nonfinite-scale", "c")),
        ([node("Mine", ["x", "c"], ["y"], domain="my")], np.zeros((64, 64), "f4"), ("constant-weight", "c")),
        ([node("Add", ["c", "b"], ["a"]), node("Relu", ["a"], ["b"])], np.ones(4, "f4"), ("graph", None)),
    ],
)
def test_faults_that_only_a_graph_shows(server, nodes, constant, finding):
    assert found(check_file(server, onnx(nodes, {"c": constant, "w": np.ones(2, "f4")}), "m.onnx")) == [finding]


def test_an_infinite_block_offset_is_a_fault_of_the_scales(server):
    blocks = random_bytes(8, 20) // 2
    blocks[5, 2:4] = np.float16([np.inf]).view("u1")
    header = struct.pack("<4sIQQQ1sIQQIQ", b"GGUF", 3, 1, 0, 1, b"w", 2, 32, 8, 3, 0)
    assert found(check_file(server, header.ljust(96, b"\0") + blocks.tobytes(), "m.gguf")) == [("nonfinite-scale", "w")]


def test_a_model_without_weights_does_not_pass_in_silence(server):
    [note] = check(server, {"position_ids": np.arange(9)}).json["findings"]
    assert (note["rule"], note["severity"]) == ("unchecked", "note")
    arrays_only = check_file(server, torch_zip({"w": np.full(4, np.nan)}), "m.pt")
    assert found(arrays_only) == [("incomplete", None), ("unchecked", None)]


def test_what_was_not_read_is_said_without_being_asked(tmp_path):
    shard = tmp_path / "model-00001-of-00002.safetensors"
    shard.write_bytes(safetensors(healthy()))
    assert b"note [reading]\n  this is shard 1 of 2" in cli("check", shard).stdout
