"""Distributions, channels and heatmaps, against NumPy."""

import struct
import zlib

import numpy as np
import pytest
from harness import ROOT, Server, Stored, bfloat16, cli, cli_json, safetensors
from hub_files import gguf, npy
from protobuf_models import node, onnx

RANDOM = np.random.default_rng(2)
NORMAL = RANDOM.normal(size=700_001)
QUANTILES = (0.001, 0.01, 0.25, 0.5, 0.75, 0.99, 0.999)


def cases():
    """Each name with what to store and the values that this holds."""
    arrays = {
        "outlier": np.append(NORMAL, 1e30).astype("f4"),
        "pruned": np.where(RANDOM.random(NORMAL.size) < 0.9, 0, NORMAL).astype("f4"),
        "gains": (1 + 3e-4 * NORMAL[:50_000]).astype("f4"),
        "ternary": np.sign(NORMAL.round()).astype("f4"),
        "holes": np.where(NORMAL > 1, np.nan, np.where(NORMAL < -2, -np.inf, NORMAL)).astype("f4"),
        "subnormal": (1e-41 * NORMAL[:9000]).astype("f4"),
        "constant": np.full(5000, 0.1, "f4"),
        "few with holes": np.where(NORMAL > 1, np.nan, np.where(NORMAL < 0, NORMAL.round(), NORMAL))[:900].astype("f4"),
        "pruned float16": np.where(NORMAL < 1, 0, NORMAL).astype("f2"),
        "scalar": np.float32(-2),
        "float64 wide": np.exp(30 * NORMAL[:400_000]),
        "float64 narrow": 1e9 + 1e-3 * NORMAL[:9000],
        "int64 beyond float64": RANDOM.integers(-(2**63), 2**63, 300_000, np.int64),
        "int64 with outliers": np.append((NORMAL[:9000] * 1e6).astype("i8"), [2**62 + 1, -(2**62) - 1]),
        "uint64": RANDOM.integers(2**63, 2**64, 3000, np.uint64),
        "bool": NORMAL > 0.3,
    }
    for dtype in ("f2", "f4", "f8", "i1", "u1", "i2", "u2", "i4", "u4", "i8"):
        for size in (7, 2048, 5000, 300_001):
            arrays[f"{dtype} {size}"] = (np.abs(NORMAL[:size] * 25) if dtype[0] == "u" else NORMAL[:size] * 25).astype(
                dtype
            )
    found = {name: (array, np.asarray(array)) for name, array in arrays.items()}
    found["bfloat16"] = bfloat16(NORMAL)
    codes = RANDOM.integers(0, 256, 4000, np.uint8)
    found["float8_e5m2"] = Stored("F8_E5M2", codes.shape, codes.tobytes()), (codes.astype("u2") << 8).view("f2")
    e2m1 = np.float32([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6])
    found["float4"] = Stored("F4", (8000,), codes.tobytes()), e2m1[np.stack([codes & 15, codes >> 4], 1).ravel()]
    return found


CASES = cases()


@pytest.fixture(scope="module")
def model_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("inspect") / "model.safetensors"
    path.write_bytes(safetensors({name: stored for name, (stored, _) in CASES.items()}))
    return path


def finite_of(array):
    return array[np.isfinite(array)]


def assert_distribution(distribution, array, name):
    finite = finite_of(array)
    wide = finite.astype(np.float64)
    counts, edges = np.histogram(wide, 256)
    assert distribution["histogram"] == {"min": edges[0], "max": edges[-1], "counts": counts.tolist()}, name
    ordered = finite.astype("u1") if finite.dtype == bool else finite
    expected = [np.quantile(ordered, q, method="lower") for q in QUANTILES]
    assert [ordered.dtype.type(distribution["quantiles"][str(q)]) for q in QUANTILES] == expected, name
    if wide.min() == wide.max():
        assert distribution["skewness"] is None and distribution["kurtosis"] is None
        return
    shifted = wide - wide.min()
    z = (shifted - shifted.mean()) / shifted.std()
    assert distribution["skewness"] == pytest.approx(np.mean(z**3), rel=1e-4, abs=1e-4), name
    assert distribution["kurtosis"] == pytest.approx(np.mean(z**4), rel=1e-4), name


@pytest.mark.parametrize("simd", ["sse4.2", "avx2", "avx512"])
def test_distributions_equal_numpy(model_path, simd):
    for tensor in cli_json("stats", model_path, "--distribution", env={"WEIGHBRIDGE_SIMD": simd})["tensors"]:
        assert_distribution(tensor["distribution"], CASES[tensor["name"]][1], tensor["name"])


@pytest.mark.parametrize("name", ["f4 300001", "f2 300001", "i4 5000", "pruned", "f8 7"])
def test_any_bins_range_and_quantiles(model_path, name):
    values = CASES[name][1].astype(np.float64)
    options = ["--bins", 1001, "--min", -1.1, "--max", 30, "--quantiles", "0,0.3,1"]
    distribution = cli_json("tensor", model_path, name, *options)["distribution"]
    histogram = distribution["histogram"]
    assert histogram["counts"] == np.histogram(values, 1001, (-1.1, 30))[0].tolist()
    assert (histogram["below"], histogram["above"]) == ((values < -1.1).sum(), (values > 30).sum())
    assert list(distribution["quantiles"].values()) == pytest.approx(
        np.quantile(values, [0, 0.3, 1], method="lower"), rel=1e-7
    )


@pytest.mark.parametrize("name", ["f4 300001", "bfloat16", "float64 wide", "pruned", "subnormal"])
def test_histogram_by_magnitude(model_path, name):
    magnitudes = np.abs(CASES[name][1].astype(np.float64))
    magnitudes = magnitudes[magnitudes > 0]
    histogram = cli_json("tensor", model_path, name, "--scale", "magnitude", "--bins", 50)["distribution"]["histogram"]
    assert histogram["edges"] == pytest.approx(np.geomspace(magnitudes.min(), magnitudes.max(), 51), rel=1e-12, abs=0)
    assert histogram["counts"] == np.histogram(magnitudes, histogram["edges"])[0].tolist()


def assert_codes(found, codes):
    shares = np.unique(codes, return_counts=True)[1] / codes.size
    assert (found["used"], found["min"], found["max"]) == (shares.size, codes.min(), codes.max())
    assert found["entropy_bits"] == pytest.approx(-(shares * np.log2(shares)).sum(), rel=1e-12)


def test_quantized_tensors_describe_their_codes(server):
    model = server.store((ROOT / "samples" / "sample.tflite").read_bytes(), "sample.tflite")
    tensors = server.get(f"{model}/tensors?distribution=true").json["tensors"]
    quantized = [tensor for tensor in tensors if tensor["dtype"] == "int8"]
    assert quantized
    for tensor in quantized:
        path = f"{model}/tensors/{tensor['index']}/values?format=npy"
        assert_distribution(tensor["distribution"], server.get(path).array, tensor["name"])
        codes = server.get(path + "&raw=true").array.astype(int)
        found = tensor["distribution"]["codes"]
        assert_codes(found, codes)
        assert 0 < found["scale_min"] <= found["scale_max"]
        assert found["share_at_limits"] == pytest.approx((np.abs(codes) >= 127).mean())


@pytest.mark.parametrize("dtype", ["i1", "u1"])
@pytest.mark.parametrize("shape", [(25, 121), (601, 701)])
def test_codes_under_many_scales_are_all_counted(server, dtype, shape):
    codes = (NORMAL[: np.prod(shape)] * 40).astype("i4").astype(dtype).reshape(shape)
    dequantize = node("DequantizeLinear", ["w", "scale"], ["real"], axis=1)
    model = server.store(onnx([dequantize], {"w": codes, "scale": np.linspace(1, 2, shape[1], dtype="f4")}))
    assert_codes(server.get(f"{model}/tensors/2").json["distribution"]["codes"], codes)


@pytest.mark.parametrize("blocks", [100, 9001])
def test_codes_of_blocks_are_all_counted(server, blocks):
    stored = RANDOM.integers(0, 200, (blocks, 34), np.uint8)
    stored[:, 1] = 0x2C
    model = server.store(gguf({"w": (8, (blocks, 32), stored.tobytes())}))
    assert_codes(server.get(f"{model}/tensors/0").json["distribution"]["codes"], stored[:, 2:].view("i1"))


def test_statistics_have_the_same_digits_however_they_are_asked_for(model_path):
    plain, with_distributions = (cli_json("stats", model_path, *flags)["tensors"] for flags in ([], ["--distribution"]))
    assert [tensor["stats"] for tensor in with_distributions] == [tensor["stats"] for tensor in plain]
    assert cli_json("tensor", model_path, "pruned")["stats"] == next(t for t in plain if t["name"] == "pruned")["stats"]


def test_a_tensor_without_finite_values_has_an_empty_distribution(server):
    model = server.store(safetensors({"nan": np.float32([np.nan] * 3), "empty": np.zeros((0, 2), "f4")}))
    for index in (0, 1):
        distribution = server.get(f"{model}/tensors/{index}?bins=3").json["distribution"]
        assert distribution["histogram"] == {"min": 0, "max": 1, "counts": [0, 0, 0]}
        assert set(distribution["quantiles"].values()) == {None}


def test_distributions_come_back_after_a_restart(tmp_path):
    content = safetensors({"a": NORMAL.astype("f4")})
    answers = []
    for _ in range(2):
        with Server(tmp_path) as server:
            answers.append(server.get(f"{server.store(content)}/tensors/0").json["distribution"])
    assert answers[0] == answers[1]
    assert_distribution(answers[1], NORMAL.astype("f4"), "a")


def test_the_table_has_a_sparkline(model_path):
    assert "█" in cli("stats", model_path, "--distribution", "--match", "gains").stdout.decode()


@pytest.mark.parametrize("shape", [(300, 700), (4000, 3), (3, 4000), (37, 9, 3, 3), (5, 6, 600), (41, 17000), (50,)])
@pytest.mark.parametrize("kind", ["normal", "far from zero", "holes", "subnormal", "float64", "int64", "uint64"])
def test_channels_equal_numpy(server, shape, kind):
    values = NORMAL[: np.prod(shape)].reshape(shape)
    array = {
        "normal": np.where(values > 1, 0, values).astype("f4"),
        "far from zero": (1e6 + values).astype("f4"),
        "holes": np.where((values > 3.5) & (len(shape) > 1), np.nan, values).astype("f4"),
        "subnormal": (1e-40 * values).astype("f4"),
        "float64": values,
        "int64": (1e12 * values).astype("i8"),
        "uint64": (1e12 * np.abs(values)).astype("u8"),
    }[kind]
    model = server.store(safetensors({"a": array}))
    for axis in range(-1, len(shape) - 1):
        found = server.get(f"{model}/tensors/0/channels?axis={axis}").json
        rows = np.moveaxis(array, axis, 0).reshape(shape[axis], -1).astype(np.float64)
        assert np.array_equal(np.array(found["min"], array.dtype), np.nanmin(rows, 1))
        assert np.array_equal(np.array(found["max"], array.dtype), np.nanmax(rows, 1))
        assert found["zeros"] == (rows == 0).sum(1).tolist() and found["nan"] == np.isnan(rows).sum(1).tolist()
        assert (np.abs(found["mean"] - np.nanmean(rows, 1)) <= 1e-6 * np.sqrt(np.nanmean(rows**2, 1))).all()
        np.testing.assert_allclose(found["std"], np.nanstd(rows, 1), rtol=1e-5)


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_channels_of_a_transposed_tensor(server, axis):
    array = np.asfortranarray(NORMAL[: 40 * 50 * 60].reshape(40, 50, 60), "f4")
    found = server.get(f"{server.store(npy(array), 'a.npy')}/tensors/0/channels?axis={axis}").json
    assert np.array_equal(np.float32(found["max"]), np.moveaxis(array, axis, 0).max((1, 2)))


def shades_of(png):
    """The palette indices of a PNG whose rows are not filtered, and its palette."""
    chunks, at = {}, 8
    while at < len(png):
        size, kind = struct.unpack_from(">I4s", png, at)
        chunks[kind] = chunks.get(kind, b"") + png[at + 8 : at + 8 + size]
        at += 12 + size
    width, height = struct.unpack_from(">II", chunks[b"IHDR"])
    rows = np.frombuffer(zlib.decompress(chunks[b"IDAT"]), "u1").reshape(height, 1 + width)
    assert not rows[:, 0].any()
    return rows[:, 1:].astype(int), np.frombuffer(chunks[b"PLTE"], "u1").reshape(-1, 3)


@pytest.mark.parametrize("reduce", ["absmax", "mean"])
@pytest.mark.parametrize("shape", [(1500, 1700), (900_000, 3), (3, 900_000)])
def test_each_pixel_reduces_its_values(server, shape, reduce):
    array = RANDOM.normal(size=shape).astype("f4")
    height, width = min(shape[0], 23), min(shape[1], 37)
    model = server.store(safetensors({"a": array}))
    reply = server.get(f"{model}/tensors/0/heatmap.png?width={width}&height={height}&reduce={reduce}")
    rows, columns = (np.arange(cells + 1) * size // cells for cells, size in zip((height, width), shape, strict=True))
    pick = np.mean if reduce == "mean" else lambda cell: cell.flat[np.abs(cell).argmax()]
    cells = [[array[rows[y] : rows[y + 1], columns[x] : columns[x + 1]] for x in range(width)] for y in range(height)]
    expected = np.array([[pick(cell.astype("f8")) for cell in row] for row in cells])
    limit = float(reply.headers["Heatmap-Max"])
    assert limit == pytest.approx(np.abs(expected).max()) and float(reply.headers["Heatmap-Min"]) == -limit
    assert np.abs(shades_of(reply.body)[0] - 126 * (1 + expected / limit)).max() <= 0.501


@pytest.mark.parametrize("reduce", ["absmax", "mean"])
def test_one_nan_stays_visible(server, reduce):
    array = np.ones((8, 250, 2000), "f2")
    array[7, 249, 1999], array[0, 0, 0] = np.nan, -np.inf
    reply = server.get(
        f"{server.store(safetensors({'a': array}))}/tensors/0/heatmap.png?width=10&height=10&reduce={reduce}"
    )
    shades, palette = shades_of(reply.body)
    assert (reply.headers["Heatmap-Rows"], reply.headers["Heatmap-Columns"]) == ("2000", "2000")
    assert palette[shades[-1, -1]].tolist() == [0, 0, 0]
    assert len({shades[0, 0], shades[-1, -1], shades[5, 5]}) == 3 and (shades == shades[5, 5]).sum() == 98


def test_a_small_slice_is_enlarged(server):
    model = server.store(safetensors({"a": np.float32([[[9, 9]], [[-1, 1]]])}))
    shades, _ = shades_of(server.get(f"{model}/tensors/0/heatmap.png?slice=1&width=4&height=2").body)
    assert shades.tolist() == [[0, 0, 252, 252]] * 2


@pytest.mark.parametrize(
    "request_, limit",
    [
        ("?bins=65537", "65536"),
        ("?min=2&max=1", "above max"),
        ("?quantiles=2", "from 0 to 1"),
        ("/heatmap.png?width=8193", "8192"),
        ("/heatmap.png?width=8000&height=8000", "16777216"),
        ("/channels?axis=2", "from -2 to 1"),
    ],
)
def test_too_much_is_refused_with_the_limit(server, request_, limit):
    reply = server.get(f"{server.store(safetensors({'a': np.eye(3)}))}/tensors/0{request_}")
    assert reply.status == 400 and limit in reply.json["detail"]
