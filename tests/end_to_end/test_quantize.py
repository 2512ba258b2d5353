import json

import numpy as np
import pytest
import quantize_reference as reference
from harness import Stored, cli, cli_json, safetensors
from quantize_cases import SCHEMES, awkward_tensors

TENSORS = awkward_tensors()


def flags(schemes):
    return [word for scheme in schemes for word in ("--scheme", scheme)]


def write(folder, tensors):
    path = folder / "model.safetensors"
    path.write_bytes(safetensors(tensors))
    return path


def assert_as_defined(row, tensor, scheme):
    want = reference.quantize(tensor, scheme)
    errors = reference.errors(tensor, want.reals)
    where = f"{scheme} on {row['name']}"
    counts = want.bytes, want.clipped, errors.pop("zeroed"), errors.pop("nonfinite_changed")
    assert (row["bytes"], row["clipped"], row["zeroed"], row["nonfinite_changed"]) == counts, where
    assert float(row["sqnr_db"]) == pytest.approx(errors.pop("sqnr_db"), abs=1e-4), where
    assert {key: row[key] for key in errors} == pytest.approx(errors, rel=1e-5, abs=0), where


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return write(tmp_path_factory.mktemp("quantize"), TENSORS)


@pytest.fixture(scope="module")
def results(model):
    return {result["scheme"]: result for result in cli_json("quantize", model, *flags(SCHEMES))["results"]}


@pytest.mark.parametrize("scheme", SCHEMES)
def test_each_scheme_follows_its_definition(results, scheme):
    rows = results[scheme]["tensors"]
    assert [row["name"] for row in rows] == list(TENSORS)
    for row in rows:
        assert_as_defined(row, TENSORS[row["name"]], scheme)
    for key in ("bytes", "clipped", "zeroed", "nonfinite_changed"):
        assert results[scheme][key] == sum(row[key] for row in rows)


def test_cells_that_straddle_pieces_of_work(tmp_path):
    tensor = np.random.default_rng(1).standard_normal((701, 3001)).astype(np.float32)
    schemes = ["int8:axis=0", "uint4:axis=1", "int4:group=48", "nf4"]
    path = write(tmp_path, {"large": tensor})
    together = cli_json("quantize", path, *flags(schemes), "--threads", 3)["results"]
    for result, scheme in zip(together, schemes, strict=True):
        assert_as_defined(result["tensors"][0], tensor, scheme)
        assert cli_json("quantize", path, "--scheme", scheme, "--threads", 1)["results"] == [result]


@pytest.mark.parametrize("shape", [(700_001, 3), (5000, 9), (900, 5, 7), (100, 255)])
def test_a_scale_for_each_column_of_short_rows(tmp_path, shape):
    random = np.random.default_rng(2)
    tensor = (random.standard_normal(shape) * random.uniform(0.1, 10, shape[1:])).astype(np.float32)
    schemes = ["int8:axis=1", "uint4:axis=1", "int32:axis=1"]
    results = cli_json("quantize", write(tmp_path, {"narrow": tensor}), *flags(schemes))["results"]
    for result, scheme in zip(results, schemes, strict=True):
        assert_as_defined(result["tensors"][0], tensor, scheme)


def test_the_total_is_that_of_all_values(tmp_path):
    tensors = {name: TENSORS[name] for name in ("matrix", "outlier", "positive")}
    (result,) = cli_json("quantize", write(tmp_path, tensors), "--scheme", "int4")["results"]
    reals = np.concatenate([reference.quantize(tensor, "int4").reals for tensor in tensors.values()])
    want = reference.errors(np.concatenate([tensor.ravel() for tensor in tensors.values()]), reals)
    assert result["sqnr_db"] == pytest.approx(want["sqnr_db"], abs=1e-4)


def test_the_largest_float_stays_finite(tmp_path):
    most = np.finfo(np.float32).max
    tensors = {"mask": np.float32([0, -most, 1]), "both": np.float32([most, -most]), "beyond": np.float64([1e300, 1])}
    schemes = ["int4", "int8", "int16", "uint4", "uint8", "xint8", "float8_e4m3fn", "nf4"]
    for result in cli_json("quantize", write(tmp_path, tensors), *flags(schemes))["results"]:
        assert result["nonfinite_changed"] == 0, result["scheme"]


def test_auto_gives_up_an_outlier_when_that_is_cheaper(tmp_path):
    tensor = np.resize(np.float32([-7, -3, 1, 5]) / 2**10, 400_000)
    tensor[0] = 1
    (result,) = cli_json("quantize", write(tmp_path, {"w": tensor}), "--scheme", "xint4")["results"]
    assert (result["tensors"][0]["fix_point"], result["clipped"]) == (10, 1)


def test_only_weights_are_tried_and_gaps_are_named(server):
    tensors = {"w": TENSORS["matrix"], "steps": np.int64([3]), "odd": Stored("F6_E2M3", (4,), bytes(3))}
    path = server.store(safetensors(tensors)) + "/quantize"
    answer = server.request("POST", path, {"schemes": ["int8"]}).json
    assert [row["name"] for row in answer["results"][0]["tensors"]] == ["w"]
    assert not answer["complete"] and [gap["name"] for gap in answer["unavailable"]] == ["odd"]
    assert server.request("POST", path, {"schemes": ["int8"], "match": "w"}).json["complete"]
    assert b"INCOMPLETE" in server.request("POST", path, {}, {"Accept": "text/plain"}).body


def test_the_server_and_the_command_agree(server, model):
    path = server.store(model.read_bytes()) + "/quantize"
    want = cli_json("quantize", model, "--scheme", "q4_0", "--scheme", "int8", "--match", "r*")
    server.request("POST", path, {"schemes": ["int8"]})
    server.request("POST", path, {"schemes": ["int8"], "match": "r*"})
    assert server.request("POST", path, {"schemes": ["q4_0", "int8"], "match": "r*"}).json == want


def test_the_table_puts_the_worst_first(tmp_path):
    path = write(tmp_path, {name: TENSORS[name] for name in ("matrix", "outlier", "positive")})
    lines = cli("quantize", path, "--scheme", "int4", "--top", 2).stdout.decode().splitlines()
    assert [line.split()[0] for line in lines[-2:]] == ["outlier", "matrix"]


@pytest.mark.parametrize(
    "body, words",
    [
        ({"schemes": ["int1"]}, "int2..int48, uint2..uint16"),
        ({"schemes": ["q4_k"]}, "q4_0"),
        ({"schemes": ["int8:grop=4"]}, "axis, group, scale"),
        ({"schemes": ["q4_0:group=64"]}, "takes none"),
        ({"schemes": ["int8:group=0"]}, "whole number"),
        ({"schemes": ["int8:group=4,axis=0"]}, "both"),
        ({"schemes": ["int8:axis=0,axis=1"]}, "twice"),
        ({"schemes": ["int8:scale=int8"]}, "float32 or float16"),
        ({"schemes": ["xint8:round=up"]}, "dpu, std or py3"),
        ({"schemes": ["xint8:fix_point=999"]}, "or auto"),
        ({"schemes": []}, "empty"),
        ({"match": "nothing"}, "no weight matches"),
    ],
)
def test_a_bad_request_says_what_is_valid(server, model, body, words):
    reply = server.request("POST", server.store(model.read_bytes()) + "/quantize", json.dumps(body))
    assert reply.status == 400 and words in reply.json["detail"]
