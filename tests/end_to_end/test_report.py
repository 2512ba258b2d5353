"""The report, the tensor list and previews, against NumPy."""

import io
import math

import numpy as np
import pytest
from harness import Stored, bfloat16, cli, cli_json, safetensors

RANDOM = np.random.default_rng(1)
CUBE = RANDOM.normal(size=(5, 40, 70)).astype(np.float32)


def assert_statistics(stats, array):
    finite = array[np.isfinite(array)].astype(np.longdouble)
    assert (stats["zeros"], stats["nan"], stats["inf"]) == (
        (array == 0).sum(),
        np.isnan(array).sum(),
        np.isinf(array).sum(),
    )
    assert (array.dtype.type(stats["min"]), array.dtype.type(stats["max"])) == (finite.min(), finite.max())
    rms = float(np.sqrt(np.mean(finite**2)))
    assert stats["mean"] == pytest.approx(float(finite.mean()), abs=1e-6 * rms)
    assert stats["std"] == pytest.approx(float((finite - finite.min()).std()), rel=1e-5, abs=0)
    assert stats["rms"] == pytest.approx(rms, rel=1e-5, abs=0)


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    normal = RANDOM.normal(size=5_000_003)
    tensors = {
        "large": normal.astype(np.float32),
        "half": normal[:70_001].astype(np.float16),
        "far from zero": (1e7 + normal[:30_000]).astype(np.float32),
        "tiny": (1e-40 * normal[:9000]).astype(np.float32),
        "huge": 1e300 * normal[:9000],
        "constant": np.full(10_000, 0.1, np.float32),
        "holes": np.where(normal[:20_000] > 2, np.nan, np.where(normal[:20_000] < -3, np.inf, normal[:20_000])),
        "bytes": RANDOM.integers(0, 256, 100_001, np.uint8),
        "ids": RANDOM.integers(2**62, 2**62 + 9, 5000, np.int64),
    }
    path = tmp_path_factory.mktemp("mixed") / "model.safetensors"
    path.write_bytes(safetensors(tensors))
    return path, tensors


@pytest.mark.parametrize("simd", ["sse4.2", "avx2", "avx512"])
def test_statistics_equal_numpy(mixed, simd):
    path, tensors = mixed
    report = cli_json("stats", path, env={"WEIGHBRIDGE_SIMD": simd})
    assert [tensor["name"] for tensor in report["tensors"]] == list(tensors)
    for tensor in report["tensors"]:
        assert_statistics(tensor["stats"], tensors[tensor["name"]])


def test_the_thread_count_changes_no_digit(mixed):
    answers = {cli("stats", mixed[0], "--json", "--distribution", "--threads", n).stdout for n in (1, 2, 5)}
    assert len(answers) == 1


def test_totals_count_weights_as_parameters(server):
    tensors = {"w": CUBE, "steps": np.int64(3), "bn.bias": np.zeros(4, np.float16), "optimizer.0.exp_avg": CUBE}
    report = server.upload(safetensors(tensors)).json
    assert [tensor["role"] for tensor in report["tensors"]] == ["weight", "other", "weight", "other"]
    totals = report["totals"]
    assert (totals["tensors"], totals["values"], totals["parameters"]) == (4, 2 * CUBE.size + 5, CUBE.size + 4)
    assert totals["by_dtype"]["float32"] == {"tensors": 2, "values": 2 * CUBE.size, "bytes": 2 * CUBE.nbytes}


def test_tensors_are_matched_sorted_and_paged(server):
    spreads = {"layer.10.w": 1, "layer.2.w": 3, "layer.1.w": 2, "head": 9}
    tensors = {name: np.float32([-spread, spread]) for name, spread in spreads.items()}
    model = server.store(safetensors({**tensors, "layer.3.w": np.float32([np.nan])}))

    def names(query):
        page = server.get(f"{model}/tensors?{query}").json
        return page["total"], [tensor["name"] for tensor in page["tensors"]]

    assert names("match=layer.*&sort=name") == (4, ["layer.1.w", "layer.2.w", "layer.3.w", "layer.10.w"])
    assert names("sort=-std&offset=1&limit=2") == (5, ["layer.2.w", "layer.1.w"])
    assert names("sort=std&offset=4") == (5, ["layer.3.w"])
    assert names("offset=99") == (5, [])
    for query, cause in [("sort=size", "bytes"), ("limit=-1", "at least 0"), ("colour=red", "match")]:
        reply = server.get(f"{model}/tensors?{query}")
        assert reply.status == 400 and cause in reply.json["detail"]


@pytest.mark.parametrize(
    "text", ["0:4,:,::2", "-1", "...,3", "::-1,5:2:-1,-100:100:7", "2,None,1:1", "1,2,3", ":,::50", "4:,...,-2:", "99:"]
)
def test_slices_are_numpys(server, text):
    expected = eval(f"CUBE[{text}]")
    path = f"{server.store(safetensors({'cube': CUBE}))}/tensors/0/values?slice={text}"
    reply = server.get(path).json
    assert reply["shape"] == list(expected.shape)
    assert np.array_equal(np.float32(reply["values"]), expected.ravel())
    assert np.array_equal(server.get(path + "&format=npy").array, expected)


@pytest.mark.parametrize(
    "text, cause",
    [("5", "outside axis 0"), ("::0", "step of 0"), ("0,0,0,0", "4 indices"), ("a", "neither"), (",1", "empty")],
)
def test_a_bad_slice_is_explained(server, text, cause):
    reply = server.get(f"{server.store(safetensors({'cube': CUBE}))}/tensors/0/values?slice={text}")
    assert reply.status == 400 and cause in reply.json["detail"]


@pytest.mark.parametrize("dtype", ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"])
def test_exports_keep_type_and_values(server, dtype):
    size = 600 * 1000 * np.dtype(dtype).itemsize
    array = np.frombuffer(RANDOM.bytes(size), "u1")
    array = (array > 99 if dtype == "?" else array.view(dtype)).reshape(600, 1000)
    path = f"{server.store(safetensors({'a': array}))}/tensors/0/values"
    for query, expected in [("", array), ("&slice=::-2,1::3", array[::-2, 1::3])]:
        exported = server.get(f"{path}?format=npy{query}").array
        assert exported.dtype == array.dtype and np.array_equal(exported, expected, equal_nan=dtype[0] == "f")
    rows = [line.split(",") for line in io.StringIO(server.get(f"{path}?format=csv&slice=:70").body.decode())]
    parse = float if dtype[0] == "f" else int
    assert np.array_equal(np.array([[*map(parse, row)] for row in rows], dtype), array[:70], equal_nan=dtype[0] == "f")


def test_types_that_numpy_lacks_are_widened(server):
    entry, expected = bfloat16(CUBE)
    model = server.store(safetensors({"b": entry, "f4": Stored("F4", (4,), b"\x21\xf7")}))
    assert np.array_equal(server.get(f"{model}/tensors/0/values?format=npy").array, expected)
    assert server.get(f"{model}/tensors/1/values?offset=1").json["values"] == [1, 6, -6]


def test_numbers_that_json_lacks_are_strings(server):
    tensors = {"f": np.float32([np.nan, -np.inf, 0.1, -0.0, 3e38]), "i": np.int64([2**53, -(2**53) - 1])}
    model = server.store(safetensors(tensors))
    floats = server.get(f"{model}/tensors/0/values").json["values"]
    assert floats == ["NaN", "-Infinity", 0.1, 0, 3e38] and math.copysign(1, floats[3]) == -1
    assert server.get(f"{model}/tensors/1/values").json["values"] == [2**53, str(-(2**53) - 1)]


def test_a_large_tensor_gives_its_start_unless_more_is_asked(server):
    path = f"{server.store(safetensors({'a': np.zeros((2100, 2100), np.int8)}))}/tensors/0/values"
    start = server.get(path).json
    assert (start["shape"], start["total"]) == ([65536], 2100 * 2100)
    refused = server.get(path + "?slice=:")
    assert refused.status == 413 and "format=npy" in refused.json["detail"]


def test_names_cannot_control_the_terminal(tmp_path):
    path = tmp_path / "model"
    path.write_bytes(safetensors({"\x1b[2J\u202e\n" + "long." * 60 + "end": CUBE}))
    table = cli("stats", path).stdout.decode()
    assert "\x1b" not in table and "\u202e" not in table
    assert "\\u001b" in table and "…" in table and "end" in table
