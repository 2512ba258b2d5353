import collections
import json
import zipfile

import numpy as np
import pytest
from hub_files import (
    Call,
    Opened,
    Storage,
    assert_same,
    named,
    pickled,
    placed,
    refusal,
    tensor,
    torch_legacy,
    torch_records,
    torch_zip,
    zipped,
)

BASE = np.arange(120, dtype=np.float32).reshape(4, 5, 6)
MATRIX = np.arange(6, dtype=np.float32).reshape(2, 3)


@pytest.mark.parametrize("save", [torch_zip, torch_legacy])
@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_views_of_one_storage_keep_their_order_and_count_once(server, save, protocol):
    storage = Storage(BASE)
    views = {"slice": BASE[1:, ::2, 1::2], "base": BASE, "turned": BASE.transpose(2, 0, 1), "row": BASE[2, 1]}
    views["expanded"] = np.broadcast_to(BASE[0, 1], (3, 6))
    model = Opened(server, save({name: tensor(view, storage) for name, view in views.items()}, protocol))
    for name, view in views.items():
        assert_same(model[name], view)
    assert model.report["totals"]["parameters"] == BASE.size


def test_names_are_paths_through_a_checkpoint(server):
    weight = Call("torch._utils._rebuild_parameter", tensor(MATRIX), True, {})
    state = collections.OrderedDict(a=weight, tied=weight)
    state._metadata = {"": {"version": 1}}
    root = {"epoch": 3, "model": state, "state": {7: [tensor(MATRIX)]}, "odd": (2**80, {1}, b"\xff", Call("lib.Args"))}
    root["itself"] = root
    model = Opened(server, torch_zip(root))
    assert list(model.tensors) == ["model.a", "model.tied", "state.7.0"]
    assert model.tensors["model.tied"]["role"] == "alias" and model.report["metadata"] == {"epoch": 3}
    assert list(Opened(server, torch_zip(tensor(MATRIX))).tensors) == ["#0"]


def test_long_lists_of_one_value_are_no_sharing_to_refuse(server):
    root = {"labels": ["cat", 1, None] * 100_000, "w": tensor(MATRIX)}
    assert list(Opened(server, torch_zip(root)).tensors) == ["w"]


def test_a_whole_module_has_the_names_of_its_state_dict(server):
    layer = Call("net.Layer", state={"_parameters": {"weight": tensor(MATRIX), "bias": None}, "_modules": {}})
    net = Call("net.Net", state={"training": True, "_buffers": {"mean": tensor(MATRIX[0])}, "_modules": {"fc": layer}})
    assert list(Opened(server, torch_zip(net)).tensors) == ["mean", "fc.weight"]


def test_torchscript_attributes_and_constants(server):
    module = Call("__torch__.Net", state={"fc": Call("__torch__.Linear", state={"weight": tensor(MATRIX)})})
    records = torch_records(module) | torch_records((tensor(BASE),), name="constants")
    model = Opened(server, zipped(records, zipfile.ZIP_DEFLATED))
    assert_same(model["fc.weight"], MATRIX)
    assert_same(model["constants.0"], BASE)


def exported(shape, strides, offset=0, dtype=7, **entry):
    """An entry in the JSON that torch.export.save writes; 7 stands for float32 and for the strided layout."""
    sizes, strides = ([{"as_int": number} for number in numbers] for numbers in (shape, strides))
    meta = {"dtype": dtype, "sizes": sizes, "strides": strides, "storage_offset": {"as_int": offset}, "layout": 7}
    return {"path_name": "weight_0", "use_pickle": False, "tensor_meta": meta, **entry}


def test_an_exported_program_gives_its_weights_and_not_its_sample_inputs(server):
    weights = {"w": exported((2, 3), (3, 1)), "column": exported((2,), (3,), 1)}
    weights["subclass"] = exported((1,), (1,), use_pickle=True)
    constants = {"c": exported((1,), (1,), dtype=5, path_name="tensor_0"), "object": {"tensor_meta": None}}
    records = {
        "m/data/weights/weight_0": MATRIX.tobytes(),
        "m/data/weights/model_weights_config.json": json.dumps({"config": weights}),
        "m/data/constants/tensor_0": np.int64(9).tobytes(),
        "m/data/constants/model_constants_config.json": json.dumps({"config": constants}),
        "m/data/sample_inputs/model.pt": torch_zip([tensor(BASE)]),
        "m/.data/version": "6",
    }
    model = Opened(server, zipped(records))
    assert (
        list(model.tensors) == ["w", "column", "subclass", "c"]
        and "subclass" in model.tensors["subclass"]["unavailable"]
    )
    assert_same(model["w"], MATRIX)
    assert_same(model["column"], MATRIX[:, 1])
    assert_same(model["c"], [9])


def test_a_package(server):
    data, arrays = pickled(Call("net.Net", state={"_parameters": {"w": tensor(MATRIX)}}), 3)
    data = data.replace(b"X\1\0\0\0" + b"0", b"K\0")  # The storage's key is a number.
    records = {"p/.data/0.storage": arrays["0"].tobytes(), "p/net/model": data, "p/net.py": "class Net: ..."}
    assert_same(
        Opened(server, zipped(records | {"p/.data/extern_modules": "torch", "p/.data/version": "6"}))["w"], MATRIX
    )


def test_byte_order_own_types_and_negation(server):
    big = zipped(torch_records({"w": tensor(MATRIX.astype(">f4"))}) | {"m/byteorder": "big"})
    assert_same(Opened(server, big)["w"], MATRIX)
    raw = Storage(np.uint8([0x21, 0x43, 0x65, 0xF7]))

    def typed(dtype, shape, strides):
        return Call("torch._utils._rebuild_tensor_v3", raw, 0, shape, strides, False, {}, named(f"torch.{dtype}"))

    tensors = {"u16": typed("uint16", (2,), (1,)), "f4": typed("float4_e2m1fn_x2", (2, 2), (1, 2))}
    model = Opened(server, torch_zip({**tensors, "negated": tensor(MATRIX, None, {"neg": True})}))
    assert_same(model["u16"], [0x4321, 0xF765])
    assert_same(model["f4"], [[0.5, 1, 3, 4], [1.5, 2, 6, -6]])
    assert_same(model["negated"], -MATRIX)


def test_quantized_tensors_are_dequantized(server):
    codes = np.int8([[-3, 0, 5], [7, 1, -8]])
    scales, zeros = np.array([0.5, 2, 4]), np.array([1, 0, -2])

    def quantized(kind, *scheme):
        where = placed(codes, Storage(codes, "QInt8"))
        return Call("torch._utils._rebuild_qtensor", *where, (named(f"torch.{kind}"), *scheme), False, {})

    per_channel = quantized("per_channel_affine", tensor(scales), tensor(zeros), 1)
    model = Opened(server, torch_zip({"tensor": quantized("per_tensor_affine", 0.25, 2), "channel": per_channel}))
    assert_same(model["tensor"], (codes - 2) * 0.25)
    assert_same(model["channel"], (codes - zeros) * scales)


def sparse(layout, shape, *arrays):
    data = (*(tensor(np.array(array)) for array in arrays), Call("torch.Size", shape))
    return Call("torch._utils._rebuild_sparse_tensor", Call("torch.serialization._get_layout", f"torch.{layout}"), data)


@pytest.mark.parametrize(
    ("layout", "arrays"),
    [
        ("sparse_coo", ([[1, 0, 1], [2, 1, 2]], [3.0, 5.0, 4.0])),
        ("sparse_coo", ([[1, 0]], [[0, 0, 7.0, 0], [0, 5.0, 0, 0]])),
        ("sparse_csr", ([0, 1, 2], [1, 2], [5.0, 7.0])),
        ("sparse_csc", ([0, 0, 1, 2, 2], [0, 1], [5.0, 7.0])),
        ("sparse_bsr", ([0, 2], [0, 1], [[[0, 5.0], [0, 0]], [[0, 0], [7.0, 0]]])),
        ("sparse_bsc", ([0, 1, 2], [0, 1], [[[0, 5.0]], [[7.0, 0]]])),
    ],
)
def test_sparse_tensors_are_dense(server, layout, arrays):
    assert_same(Opened(server, torch_zip([sparse(layout, (2, 4), *arrays)]))["0"], [[0, 5, 0, 0], [0, 0, 7, 0]])


def test_nothing_in_a_pickle_is_run(server, tmp_path):
    call = f"cposix\nmkdir\n\x8c{chr(len(str(tmp_path / 'ran')))}{tmp_path / 'ran'}\x85R.".encode("latin-1")
    assert Opened(server, zipped({"m/data.pkl": call, "m/version": "3"})).tensors == {}
    assert not (tmp_path / "ran").exists()


def test_what_has_no_values_is_unavailable(server):
    meta = Call("torch._utils._rebuild_meta_tensor_no_storage", named("torch.float32"), (2,), (1,), False)
    records = torch_records({"lost": tensor(MATRIX), "meta": meta})
    del records["m/data/0"]
    model = Opened(server, zipped(records))
    assert "storage '0'" in model.tensors["lost"]["unavailable"] and "meta" in model.tensors["meta"]["unavailable"]


def doubled(times):
    root = tensor(MATRIX)
    for _ in range(times):
        root = [root, root]
    return root


def strided(shape, strides):
    return {"w": Call("torch._utils._rebuild_tensor", Storage(MATRIX), 0, shape, strides)}


@pytest.mark.parametrize(
    ("content", "status", "words"),
    [
        (torch_zip(strided((2, 3), (4, 1))), 422, "w reaches"),
        (torch_zip(strided((2**30, 2**20), (0, 0))), 413, "'w'"),
        (torch_zip(doubled(60)), 413, "shared"),
        (torch_zip([sparse("sparse_coo", (2, 4), [[0], [4]], [1.0])]), 422, "indices"),
        (torch_zip([sparse("sparse_csr", (2, 4), [0, 2, 1], [0], [1.0])]), 422, "indices"),
        (torch_zip(tensor(BASE))[:-30], 422, "cut short"),
        (torch_zip(tensor(BASE)) + torch_zip(tensor(-BASE)), 415, "torch.distributed.checkpoint"),
        (torch_legacy(tensor(BASE))[:-30], 422, "storage '0'"),
        (zipped(torch_records(tensor(BASE)) | {"m/data/0": b"1234"}), 422, "480 bytes expected and 4 found"),
        (zipped({"m/data.pkl": b"\x80\2h\5.", "m/version": "3"}), 422, "memo index 5"),
        (zipped({"m/data.pkl": b"]" * 999 + b"a" * 998 + b".", "m/version": "3"}), 413, "nested"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_is_named(server, content, status, words):
    assert words in refusal(server, content, status)
