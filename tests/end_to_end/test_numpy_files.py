import io

import numpy as np
import pytest
from hub_files import Opened, assert_same, npy, refusal

CUBE = np.arange(24).reshape(2, 3, 4)


@pytest.mark.parametrize("dtype", ["<f2", ">f4", ">f8", "|i1", ">i2", "<u4", ">i8", "|b1"])
@pytest.mark.parametrize("layout", "CF")
def test_arrays_come_back_in_their_logical_order(server, dtype, layout):
    array = CUBE.astype(dtype, order=layout)
    assert_same(Opened(server, npy(array))["array"], array)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_versions(server, version):
    model = Opened(server, npy(CUBE, version))
    assert model.report["version"] == f"{version[0]}.0"
    assert_same(model["array"], CUBE)


def test_arrays_saved_to_one_file_are_all_listed(server):
    model = Opened(server, npy(CUBE) + npy(np.array(["text"])) + npy(-CUBE.T))
    assert_same(model["array"], CUBE)
    assert_same(model["array#3"], -CUBE.T)


@pytest.mark.parametrize("descr", [b">i3", b"<i3", b">u3", b">i5", b">i6"])
def test_a_width_that_numpy_lacks_is_not_guessed(server, descr):
    content = npy(CUBE.astype("<i8")).replace(b"<i8", descr)
    assert "width" in Opened(server, content).tensors["array"]["unavailable"]


def test_headers_of_other_writers(server):
    header = b'{"shape":(2L,1L,),"fortran_order":False,"descr":"|u1"}'
    assert_same(Opened(server, b"\x93NUMPY\1\0" + bytes([len(header), 0]) + header + b"\4\5more")["array"], [[4], [5]])


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_members_that_are_not_numbers_leave_the_rest_readable(server, save):
    others = {"complex": np.ones(2, complex), "object": np.array([{}]), "record": np.zeros(2, [("a]", "f4", (2,))])}
    out = io.BytesIO()
    save(out, text=np.array(["ab"]), **others, **{"größe/w": CUBE.T})
    model = Opened(server, out.getvalue())
    assert model.report["format"] == "npz" and list(model.tensors) == ["text", *others, "größe/w"]
    assert [name for name, tensor in model.tensors.items() if "unavailable" in tensor] == list(others)
    assert_same(model["größe/w"], CUBE.T)


def test_an_npz_may_be_empty(server):
    out = io.BytesIO()
    np.savez(out)
    assert Opened(server, out.getvalue()).tensors == {}


def test_damage_is_named(server):
    assert "192 bytes of data expected and 190 found" in refusal(server, npy(CUBE)[:-2], 422)
    assert "a dimension" in refusal(server, npy(CUBE).replace(b"(2,", b"(-,"), 422)
    assert "version 9" in refusal(server, npy(CUBE).replace(b"NUMPY\1", b"NUMPY\x09"), 422)
