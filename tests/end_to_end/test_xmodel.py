import struct

import numpy as np
import pytest
from graph_helpers import Uploaded, detail, reads, send
from numpy.testing import assert_array_equal
from protobuf_models import FLOAT, XINT, XUINT, entries, message, op, packed_bits, subgraph, xir_value, xmodel

CODES = np.array([[-128, -1, 0], [5, 64, 127]], np.int8)


def fixed(name="w", data=b"", dtype=(XINT, 8), **of_tensor):
    return op(name, "const-fix", (2, 3), dtype, of_tensor={"fix_point": 3, **of_tensor}, data=data)


def partition(name, ops, block, target="DPUCZDX8G_ISA1_B4096"):
    blocks = {27: message({1: entries({"REG_0": message({1: block})})})}
    settings = {"device": "DPU", "dpu_name": target, "dpu_fingerprint": {8: 0x101000016010407}}
    return subgraph(name, children=[subgraph("layer", ops)], reg_id_to_parameter_value=blocks, **settings)


@pytest.mark.parametrize(
    ("dtype", "name", "codes", "data"),
    [
        ((XINT, 8), "xint8", CODES, CODES.tobytes()),
        ((XUINT, 8), "xuint8", CODES.view(np.uint8), CODES.tobytes()),
        ((XINT, 16), "xint16", CODES * np.int16(200), (CODES.astype("<i2") * 200).tobytes()),
        ((XINT, 4), "xint4", CODES >> 4, packed_bits((CODES >> 4).ravel(), 4).tobytes()),
        ((None, None), "xint8", CODES, CODES.tobytes()),  # Release 1.1.
    ],
    ids=["xint8", "xuint8", "xint16", "xint4", "release 1.1"],
)
@pytest.mark.parametrize("fix_point", [-2, 0, 40])
def test_codes_are_scaled_by_their_fix_point(server, dtype, name, codes, data, fix_point):
    model = Uploaded(server, xmodel([fixed("w", data, dtype, fix_point=fix_point)]))
    assert (model.report["format"], model.tensors["w"]["dtype"]) == ("xmodel", name)
    assert_array_equal(model.values("w"), codes * 2.0**-fix_point)


def test_each_subgraph_has_its_own_parameter_blocks(server):
    ops = [fixed("a", reg_id=0, ddr_addr=2), fixed("b", reg_id=0, ddr_addr=0)]
    parts = [partition("one", ["a"], b"??" + CODES.tobytes()), partition("two", ["b"], CODES[::-1].tobytes())]
    tools = {26: message({1: entries({"xcompiler.3.5.0": "abc"})})}
    model = Uploaded(server, xmodel(ops, parts, libs_info=tools))
    assert_array_equal(model.values("a"), CODES / 8)
    assert_array_equal(model.values("b"), CODES[::-1] / 8)
    assert model.report["version"] == "3.5.0"


@pytest.mark.parametrize(
    ("constant", "target", "words"),
    [
        (fixed(reg_id=0, ddr_addr=0), "DPUCVDX8G_ISA3", "DPUCVDX8G_ISA3"),
        (fixed(reg_id=1, ddr_addr=0), "DPUCZDX8G", "REG_1"),
        (fixed(reg_id=0, ddr_addr=-1), "DPUCZDX8G", "no place"),
        (fixed(data=bytes(18), dtype=(XINT, 24)), "DPUCZDX8G", "24 bits"),
        (op("w", "const-fix", (2, 3), (XINT, 8), data=bytes(6)), "DPUCZDX8G", "no fix_point"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_listed_with_the_reason(server, constant, target, words):
    model = Uploaded(server, xmodel([constant], [partition("dpu", ["w"], bytes(64), target)]))
    assert words in model.tensors["w"]["unavailable"] and model.tensors["w"]["shape"] == [2, 3]
    assert not model.report["complete"]


@pytest.mark.parametrize(
    ("mode", "signed", "bits", "codes"),
    [
        ("STD_ROUND", True, 8, [-128, -3, -2, -1, 1, 2, 3, 127]),
        ("DPU_ROUND", True, 8, [-128, -2, -1, 0, 1, 2, 3, 127]),
        ("PY3_ROUND", True, 4, [-8, -2, -2, 0, 0, 2, 2, 7]),
        ("DPU_ROUND", False, 8, [0, 0, 0, 0, 1, 2, 3, 255]),
    ],
)
def test_a_fix_op_gives_a_derived_tensor(server, mode, signed, bits, codes):
    floats = np.array([-200, -2.5, -1.5, -0.5, 0.5, 1.5, 2.5, 300], np.float32) / 4
    rounding = {"fix_point": 2, "bit_width": bits, "if_signed": signed, "round_mode": mode}
    ops = [op("w", "const", (8,), data=floats.tobytes()), op("f", "fix", (8,), inputs={"input": "w"}, **rounding)]
    model = Uploaded(server, xmodel(ops))
    assert_array_equal(model.values("w"), floats)
    assert_array_equal(model.values(model.derived[0]), np.array(codes) / 4)
    assert model.report["totals"]["parameters"] == 8


def test_damage_is_refused_with_its_place(server):
    assert "'w' needs 6 bytes" in detail(send(server, xmodel([fixed(data=bytes(5))])))
    outside = xmodel([fixed(reg_id=0, ddr_addr=60)], [partition("dpu", ["w"], bytes(64))])
    assert "'w' in parameter block REG_0" in detail(send(server, outside))


def test_a_cut_file_is_never_taken_for_a_whole_one(server):
    first_op = message({1: "net", 5: op("w", "const", (100,), data=bytes(400))})
    assert f"needs {len(first_op)} bytes in all, but only 200 are there" in detail(send(server, first_op[:200]))
    assert not Uploaded(server, first_op).report["complete"]


def test_all_attribute_kinds(server):
    def wrapped(items):
        return message({1: items})

    def mapped(value):
        return wrapped(entries({"k": value}))

    double = struct.pack("<d", 0.1)
    numbers = [-5, 2**32 - 1, -(2**40), 2**50]
    kinds = [(True, True), *zip(numbers, numbers, strict=True), (0.5, 0.5), (None, 0.1), ("a", "a")]
    kinds += [(wrapped(b"abc"), {"bytes": 3}), (wrapped(b"\1\0"), [True, False])]
    kinds += [(wrapped([number, 1]), [number, 1]) for number in numbers]
    kinds += [(wrapped([0.5]), [0.5]), (wrapped(double), [0.1]), (wrapped(["a", "b"]), ["a", "b"])]
    kinds += [(wrapped(wrapped(b"ab")), [{"bytes": 2}])]
    kinds += [(mapped(value), {"k": value}) for value in [*numbers, "a"]] + [
        (mapped(wrapped(b"a")), {"k": {"bytes": 1}})
    ]
    kinds += [(mapped(wrapped([value])), {"k": [value]}) for value in [*numbers, "a"]]
    assert len(kinds) == 29
    values = {f"a{n}": b"\x51" + double if n == 10 else message({n: kind[0]}) for n, kind in enumerate(kinds, 4)}
    content = xmodel([message({1: "x", 2: "data", 3: entries({**values, "empty": b""}), 5: b""})])
    expected = {f"a{n}": kind[1] for n, kind in enumerate(kinds, 4)}
    assert Uploaded(server, content).nodes()["x"]["attributes"] == {**expected, "empty": None}


def test_the_graph_has_definitions_devices_and_activations(server):
    def convolution(name, source, **attributes):
        inputs = {"input": source, "weights": "w", "bias": []}
        return op(name, "conv2d-fix", (1, 2**32 - 1), (XINT, 8), inputs, {"fix_point": 4}, **attributes)

    ops = [op("x", "data-fix"), fixed(data=CODES.tobytes()), convolution("a", "x", nonlinear=6)]
    ops += [
        convolution("b", "a", nonlinear="NONE", dilation=[2, 2]),
        op("c", "Mine", inputs={"input": "b"}, nonlinear=-1),
    ]
    dilation = message({1: "dilation", 3: 1, 4: xir_value([1, 1]), 7: "Gaps."})
    definition = message({1: "conv2d-fix", 3: dilation, 4: "Convolves."})
    model = Uploaded(server, xmodel(ops, [partition("dpu", ["a", "b"], b"")], definition))
    answer, nodes = model.graph(), model.nodes()

    assert answer["ops"] == {"data-fix": 1, "const-fix": 1, "conv2d-fix": 2, "Mine": 1}
    assert [[value["name"] for value in answer["graphs"][0][end]] for end in ("inputs", "outputs")] == [
        ["x_out"],
        ["c_out"],
    ]
    assert [nodes[name]["activation"] for name in "abc"] == ["HSWISH", None, None] and nodes["c"]["problems"]
    assert [nodes[name]["attributes"]["dilation"] for name in "ab"] == [[1, 1], [2, 2]]
    assert nodes["a"]["details"] == {"fix_point": 4, "device": "DPU", "partition": 0, "defaulted": ["dilation"]}
    assert (nodes["a"]["parameters"], nodes["a"]["outputs"][0]["values"][0]["shape"]) == (6, [1, -1])
    assert (nodes["a"]["category"], nodes["c"]["category"]) == ("Layer", "Custom")
    assert answer["details"]["operators"]["conv2d-fix"]["attributes"]["dilation"]["description"] == "Gaps."
    dpu = answer["details"]["subgraphs"]["children"][0]
    assert (dpu["attributes"]["dpu_fingerprint"], dpu["children"][0]["nodes"]) == ("0x101000016010407", ["a", "b"])
    assert reads(model.nodes(fuse=['conv2d_fix{conv2d_fix[act.type == "hswish"]}'])["b"]) == ["x_out"]


@pytest.mark.parametrize(
    ("other", "words"),
    [(op("r", "relu", inputs={"input": "ghost"}), "'r' reads 'ghost'"), (op("w", "relu"), "two ops are named 'w'")],
    ids=["undeclared", "twice"],
)
def test_a_broken_graph_hides_no_weights(server, other, words):
    model = Uploaded(server, xmodel([op("w", "const", (1,), (FLOAT, 32), data=struct.pack("<f", 2)), other]))
    assert model.tensors["w"]["stats"]["max"] == 2 and words in detail(model.ask())
