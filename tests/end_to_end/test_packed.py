"""A tensor's packed codes, and what comes back when they are uploaded."""

import json

import numpy as np
import pytest
import quantize_reference as reference
from harness import Stored, cli, safetensors
from quantize_cases import SCHEMES, awkward_tensors

TENSORS = awkward_tensors()


@pytest.fixture(scope="module")
def model(server):
    return server.store(safetensors(TENSORS))


def packed(server, model, name, query):
    reply = server.get(f"{model}/tensors/{list(TENSORS).index(name)}/packed?{query}")
    assert reply.status == 200, reply.body
    return reply.body


def split(file):
    start = 8 + int.from_bytes(file[:8], "little")
    return json.loads(file[8:start]), file[start:]


def read_back(server, file, index=-1):
    """A tensor of the file, its real values and its codes."""
    report = server.upload(file).json
    tensor = report["tensors"][index]
    values = f"/v1/models/{report['id']}/tensors/{tensor['index']}/values?format=npy"
    return tensor, server.get(values).array, server.get(values + "&raw=true").array


def assert_round_trip(server, file, tensor, scheme):
    want = reference.quantize(tensor, scheme)
    derived, reals, codes = read_back(server, file)
    assert derived["role"] == "weight" and reals.shape == tensor.shape
    np.testing.assert_array_equal(codes.ravel(), want.codes, derived["name"])
    np.testing.assert_array_equal(reals.ravel(), want.reals, derived["name"])
    assert len(split(file)[1]) == want.bytes


@pytest.mark.parametrize("scheme", SCHEMES)
def test_safetensors_give_back_the_codes_and_the_real_values(server, model, scheme):
    for name in ("ragged", "kernel", "ties", "holes", "tiny", "doubles", "scalar", "empty"):
        assert_round_trip(server, packed(server, model, name, f"scheme={scheme}"), TENSORS[name], scheme)


@pytest.mark.parametrize("scheme", ["uint3:group=7", "int5:axis=1", "int21:axis=0"])
def test_a_stream_of_many_runs_has_no_seams(server, tmp_path, scheme):
    tensor = np.random.default_rng(2).standard_normal((301, 1001)).astype(np.float32)
    (tmp_path / "model").write_bytes(safetensors({"w": tensor}))
    assert_round_trip(server, cli("packed", tmp_path / "model", "w", "--scheme", scheme).stdout, tensor, scheme)


def test_an_odd_width_can_be_read_from_inside_a_byte(server, model):
    path = server.store(packed(server, model, "vector", "scheme=int21"))
    codes = server.get(path + "/tensors/2/values?raw=true&offset=3&limit=20").json["values"]
    assert codes == reference.quantize(TENSORS["vector"], "int21").codes[3:23].tolist()


def test_the_bytes_are_as_the_metadata_says(server):
    path = server.store(safetensors({"w": np.float32([[7, -1, 2], [0.5, -3.5, 0]])}))
    header, data = split(server.get(path + "/tensors/0/packed?scheme=int4:axis=0").body)
    layout = json.loads(header["__metadata__"]["weighbridge.packed:w"])
    assert (layout["dtype"], layout["shape"], layout["axis"]) == ("int4", [2, 3], 0)
    assert data[slice(*header["w.codes"]["data_offsets"])] == bytes([0xF7, 0x12, 0x09])
    assert data[slice(*header["w.scales"]["data_offsets"])] == np.float32([1, 0.5]).tobytes()


@pytest.mark.parametrize("version", ["0.80", "1.0"])
@pytest.mark.parametrize(
    "scheme, dtype",
    [
        ("int4:group=32", "int4"),
        ("int48", "int48"),
        ("int3", "int4"),
        ("xint4", "int8"),
        ("uint8:axis=0", "int16"),
        ("q4_0", "int8"),
        ("nf4", "int8"),
        ("mxfp4", "float16"),
        ("bfloat16", "bfloat16"),
    ],
)
def test_tosa_constants_hold_the_same_codes(server, model, version, scheme, dtype):
    file = packed(server, model, "ragged", f"scheme={scheme}&format=tosa&version={version}")
    tensor, _, codes = read_back(server, file, 0)
    assert (tensor["name"], tensor["dtype"]) == ("ragged.codes", dtype)
    np.testing.assert_array_equal(codes.ravel(), reference.quantize(TENSORS["ragged"], scheme).codes)


@pytest.mark.parametrize(
    "query, words",
    [("", "give a scheme"), ("scheme=int9x", "unknown scheme"), ("scheme=float8_e5m2&format=tosa&version=0.80", "no")],
)
def test_a_bad_request_is_refused(server, model, query, words):
    reply = server.get(f"{model}/tensors/0/packed?{query}")
    assert reply.status == 400 and words in reply.json["detail"]


@pytest.mark.parametrize(
    "change",
    [
        {"version": 2},
        {"shape": [2, 30]},
        {"shape": [2**40, 2**40]},
        {"dtype": "q4_0"},
        {"axis": 2},
        {"group": 0},
        {"group": 2},
        {"zero_points": True},
        {"scale_dtype": None},
        {"codebook": [1, 2]},
    ],
)
def test_a_layout_that_does_not_fit_is_never_guessed(server, change):
    layout = {"version": 1, "dtype": "uint4", "shape": [2, 3], "scale_dtype": "float32", "axis": 1, "group": 3}
    tensors = {"w.codes": Stored("U8", (3,), bytes(3)), "w.scales": np.float32([1, 2])}

    def is_complete(fields):
        return server.upload(safetensors(tensors, {"weighbridge.packed:w": json.dumps(fields)})).json["complete"]

    assert is_complete(layout) and not is_complete({**layout, **change})
