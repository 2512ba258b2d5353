import numpy as np
import pytest
from graph_helpers import Uploaded, detail, send
from numpy.testing import assert_allclose, assert_array_equal
from protobuf_models import entries, field, graph, message, node, onnx, packed_bits, tensor, varint

RANDOM = np.random.default_rng(7)
FLOATS = np.array([[1.5, -2, 0], [4, 5, 6]], np.float32)
CODES = RANDOM.integers(-128, 128, (4, 6)).astype(np.int8)
MICROSOFT = "com.microsoft"


def scales(*shape):
    return np.asarray(np.random.default_rng(shape).uniform(0.5, 2, shape), np.float32)


def varints(array):
    return b"".join(varint(int(number)) for number in array.flat)


def external(array, **where):
    return tensor("w", array, {13: entries(where), 14: 1})


@pytest.mark.parametrize(
    ("array", "fields"),
    [
        (FLOATS, None),
        (FLOATS, {4: FLOATS.tobytes()}),
        (FLOATS, {4: FLOATS.ravel().tolist()}),
        (FLOATS, {4: [FLOATS[0].tobytes(), FLOATS[1].tobytes()]}),
        (FLOATS.astype(np.float64), {10: FLOATS.astype(np.float64).tobytes()}),
        (FLOATS.astype(np.float16), {5: varints(FLOATS.astype(np.float16).view(np.uint16))}),
        (CODES, {5: varints(CODES)}),
        (np.array([-(2**62), 7]), {7: [-(2**62), 7]}),
    ],
)
def test_every_encoding_gives_the_values(server, array, fields):
    model = Uploaded(server, onnx(weights={"w": tensor("w", array, fields)}))
    assert (model.report["format"], model.tensors["w"]["dtype"]) == ("onnx", array.dtype.name)
    assert_array_equal(model.values("w"), array)


def test_varints_of_several_megabytes(server):
    numbers = np.tile(np.array([-1, 300, 5], np.int32), 200_000)
    model = Uploaded(server, onnx(weights={"w": tensor("w", numbers, {5: varints(numbers[:3]) * 200_000})}))
    assert_array_equal(model.values("w"), numbers)


def test_constants_of_subgraphs_and_functions_are_listed_in_file_order(server):
    def branch(value):
        return {6: graph([node("Constant", [], ["c"], value_float=value)], inputs=[], outputs=["c"])}

    nodes = [
        node("Constant", [], ["k"], value={5: tensor("ignored", FLOATS)}),
        node("If", ["x"], ["y"], then_branch=branch(1.0), else_branch=branch(2.0)),
        node("Constant", [], ["words"], value_strings={9: ["a", "b"]}),
    ]
    body = [node("Constant", [], ["ints"], value_ints=[3, -4]), node("Constant", [], ["given"], value={21: "p"})]
    model = Uploaded(server, onnx(nodes, {"w": FLOATS}, functions=message({1: "f", 7: body, 10: "mine"})))
    assert list(model.tensors) == ["k", "c", "c#2", "words", "w", "ints"]
    assert [model.values(name).tolist() for name in ("c", "c#2", "ints")] == [1, 2, [3, -4]]
    assert model.tensors["words"]["stats"] is None and model.report["complete"]


def sparse(indices):
    return onnx(sparse=message({1: tensor("s", FLOATS[0, :2]), 2: tensor("", np.array(indices)), 3: [2, 3]}))


@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]])
def test_sparse_initializers_are_dense(server, indices):
    assert Uploaded(server, sparse(indices)).values("s").tolist() == [[0, 1.5, 0], [0, 0, -2]]


def test_external_data_is_found_relative_to_the_model(server):
    content = onnx(weights={"w": external(FLOATS, location="data\\w.bin", offset="3")})
    model = Uploaded(server, {"m/model.onnx": content, "m/data/w.bin": b"abc" + FLOATS.tobytes()})
    assert_array_equal(model.values("w"), FLOATS)


@pytest.mark.parametrize("location", ["w.bin", "../w.bin", "/w.bin"])
def test_absent_external_data_is_named(server, location):
    model = Uploaded(server, onnx(weights={"w": external(FLOATS, location=location), "b": FLOATS}))
    assert location in model.tensors["w"]["unavailable"] and model.tensors["w"]["shape"] == [2, 3]
    assert not model.report["complete"] and model.tensors["b"]["stats"]["max"] == 6


def test_an_unknown_type_hides_only_its_tensor(server):
    model = Uploaded(server, onnx(weights={"w": tensor("w", FLOATS, {2: 99}), "b": FLOATS}))
    assert "99" in model.tensors["w"]["unavailable"] and model.tensors["b"]["stats"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (onnx(weights={"w": tensor("w", FLOATS, {9: bytes(20)})}), "'w' needs 24 bytes"),
        (onnx(weights={"w": tensor("w", FLOATS, {4: [1.0] * 7})}), "holds 28"),
        (onnx(weights={"w": tensor("w", FLOATS, {1: [-2]})}), "dimension -2"),
        (onnx(weights={"w": tensor("w", CODES, {5: b"\xff"})}), "ends inside a number"),
        (onnx(weights={"w": field(8, 5)}), "wire type"),
        (onnx() + onnx(), "two main graphs"),
        (sparse([1, 6]), "index 6"),
        (sparse([[0, 3], [1, 0]]), "index 3"),
        ({"m.onnx": onnx(weights={"w": external(FLOATS, location="d")}), "d": bytes(23)}, "'w' in d"),
        ({"m.onnx": onnx(weights={"w": external(FLOATS, location="d", offset="-1")}), "d": bytes(24)}, "'-1'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_is_refused_with_its_place(server, content, words):
    assert words in detail(send(server, content))


def test_a_cut_file_says_how_much_is_missing(server):
    whole = message({1: 10, 2: "tests", 7: graph(weights={"w": np.ones(500, np.float32)})})
    for size in (12, 100, len(whole) - 1):
        assert f"needs {len(whole)} bytes in all, but only {size} are there" in detail(send(server, whole[:size]))


def test_subgraphs_nest_only_so_deep(server):
    inner = graph(inputs=[])
    for _ in range(70):
        inner = graph([node("If", [], [], then_branch={6: inner})], inputs=[])
    assert "64 deep" in detail(send(server, message({1: 10, 7: inner})), 413)


def only_derived(server, nodes, weights):
    model = Uploaded(server, onnx(nodes, weights))
    assert len(model.derived) == 1 and model.report["complete"], model.report
    return model.values(model.derived[0])


@pytest.mark.parametrize(
    ("scale", "attributes", "spread"),
    [
        (scales(), {}, lambda grid: grid),
        (scales(1), {"axis": 5}, lambda grid: grid),
        (scales(6), {}, lambda grid: grid),
        (scales(4), {"axis": -2}, lambda grid: grid[:, None]),
        (scales(4, 2), {"block_size": 4}, lambda grid: grid.repeat(4, 1)[:, :6]),
    ],
)
def test_dequantize_linear(server, scale, attributes, spread):
    zero = (scale * 9).astype(np.int8)
    nodes = [node("DequantizeLinear", ["q", "s", "z"], ["y"], **attributes)]
    expected = (CODES.astype(np.float32) - spread(zero)) * spread(scale)
    assert_array_equal(only_derived(server, nodes, {"q": CODES, "s": scale, "z": np.asarray(zero)}), expected)


def test_a_weight_that_is_read_twice_counts_once_under_its_old_name(server):
    nodes = [node("DequantizeLinear", ["w_quantized", "s"], [name]) for name in "ab"]
    model = Uploaded(server, onnx(nodes, {"w_quantized": CODES, "s": scales()}))
    assert [entry["role"] for entry in model.report["tensors"]] == ["codes", "scale", "weight"]
    assert (model.derived[0]["logical_name"], model.report["totals"]["parameters"]) == ("w", 24)


def test_a_scale_that_does_not_fit_is_not_guessed(server):
    model = Uploaded(server, onnx([node("DequantizeLinear", ["q", "s"], ["y"])], {"q": CODES, "s": scales(5)}))
    assert not model.derived and not model.report["complete"]


@pytest.mark.parametrize("bits", [2, 4, 8])
@pytest.mark.parametrize("zeros", ["none", "packed", "float", "grouped"])
def test_matmul_nbits(server, bits, zeros):
    random = np.random.default_rng(bits)
    codes, scale = random.integers(0, 2**bits, (5, 48)), scales(5, 3)
    zero = np.full((5, 3), 2 ** (bits - 1)) if zeros == "none" else random.integers(0, 2**bits, (5, 3))
    block = random.integers(0, 3, 40) if zeros == "grouped" else np.arange(40) // 16
    weights = {"q": packed_bits(codes, bits).reshape(5, 3, -1), "s": scale}
    if zeros != "none":
        weights["z"] = zero.astype(np.float32) if zeros == "float" else packed_bits(zero, bits)
    if zeros == "grouped":
        weights["g"] = block.astype(np.int32)
    nodes = [node("MatMulNBits", ["x", *weights], ["y"], domain=MICROSOFT, K=40, N=5, bits=bits, block_size=16)]
    assert_allclose(only_derived(server, nodes, weights), ((codes[:, :40] - zero[:, block]) * scale[:, block]).T, 1e-6)


def test_gather_block_quantized(server):
    codes = np.random.default_rng(1).integers(0, 16, (3, 32))
    nodes = [node("GatherBlockQuantized", ["q", "x", "s"], ["y"], domain=MICROSOFT, block_size=16)]
    values = only_derived(server, nodes, {"q": packed_bits(codes, 4), "s": scales(3, 2)})
    assert_allclose(values, (codes - 8) * scales(3, 2).repeat(16, 1), 1e-6)


def test_qlinear_conv_and_its_bias(server):
    bias, zero = np.array([100, -200, 3, 0], np.int32), np.zeros(4, np.int8)
    weights = {"xs": scales(), "w": CODES, "ws": scales(4), "wz": zero, "b": bias}
    model = Uploaded(server, onnx([node("QLinearConv", ["x", "xs", "", "w", "ws", "wz", "", "", "b"], ["y"])], weights))
    assert_array_equal(model.values(model.derived[0]), CODES * scales(4)[:, None])
    assert_allclose(model.values(model.derived[1]), bias * scales(4) * scales(), 1e-6)


def dynamic_matmul(factor):
    return [
        node("DynamicQuantizeLinear", ["x"], ["xq", "xs", "xz"]),
        node("Mul", [factor, "s"], ["both"]),
        node("MatMulInteger", ["xq", "q", "xz"], ["sums"]),
        node("Cast", ["sums"], ["floats"], to=1),
        node("Mul", ["floats", "both"], ["y"]),
    ]


def test_the_scale_of_matmul_integer_is_taken_only_where_it_is_certain(server):
    weights = {"q": CODES, "s": scales(6)}
    assert_array_equal(only_derived(server, dynamic_matmul("xs"), weights), CODES * scales(6))
    assert not Uploaded(server, onnx(dynamic_matmul("x"), weights)).derived


def test_an_embedding_is_dequantized_after_its_gather(server):
    nodes = [node("Gather", ["q", "x"], ["rows"]), node("DequantizeLinear", ["rows", "s"], ["y"])]
    assert_array_equal(only_derived(server, nodes, {"q": CODES, "s": scales()}), CODES * scales())
    assert not Uploaded(server, onnx(nodes, {"q": CODES, "s": scales(6)})).derived


def test_the_bias_of_qgemm(server):
    weights = {"a": scales(), "b": scales(3), "c": np.int32([-40000, 7, 50000])}
    gemm = node("QGemm", ["x", "a", "", "x", "b", "", "c"], ["y"], domain="com.microsoft", alpha=0.5)
    assert_allclose(only_derived(server, [gemm], weights), weights["c"] * weights["a"] * weights["b"] / 2, rtol=1e-6)


@pytest.mark.parametrize("grid", [(2,), (2, 8)])
@pytest.mark.parametrize("inputs", [["w", "x", *[""] * 5, "s", "z"], ["x", "w", *[""] * 7, "s", "z"]])
def test_a_quantized_lstm_has_the_layout_of_a_float_one(server, grid, inputs):
    codes = np.arange(-24, 24, dtype="i1").reshape(2, 3, 8)
    weights = {"w": codes, "s": scales(*grid), "z": np.arange(np.prod(grid), dtype="i1").reshape(grid)}
    lstm = node("DynamicQuantizeLSTM", ["x", *inputs], ["y"], domain="com.microsoft")
    real = (codes - weights["z"].reshape(2, 1, -1)) * weights["s"].reshape(2, 1, -1)
    assert_allclose(only_derived(server, [lstm], weights), real.transpose(0, 2, 1), rtol=1e-6)


# What ONNX Runtime computes for the codes 1, 2, 12 and 15.
@pytest.mark.parametrize(
    ("book", "levels"),
    [(0, [0.0052083335, 0.6666667, -0.33333334, -0.25]), (1, [-0.6961928, -0.52507305, 0.44070983, 1])],
)
def test_matmul_bnb4(server, book, levels):
    weights = {"q": np.uint8([0x12, 0xCF] * 12), "absmax": scales(3)}
    matmul = node(
        "MatMulBnb4", ["x", "q", "absmax"], ["y"], domain="com.microsoft", K=24, N=2, block_size=16, quant_type=book
    )
    real = np.tile(levels, 12) * weights["absmax"].repeat(16)
    assert_allclose(only_derived(server, [matmul], weights), real.reshape(2, 24).T, rtol=1e-6)


def test_a_quantized_embedding_layer(server):
    weights = {"w": np.arange(6, dtype="u1").reshape(2, 3), "s": scales(), "z": np.array(2, "u1")}
    inputs = ["x", "", "w", *[""] * 5, "s", *[""] * 4, "z"]
    embed = node("QEmbedLayerNormalization", inputs, ["y"], domain="com.microsoft")
    assert_allclose(only_derived(server, [embed], weights), (weights["w"] - 2.0) * weights["s"], rtol=1e-6)
