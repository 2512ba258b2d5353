"""pack and unpack: bare buffers."""

import io
import json

import numpy as np
import pytest
import quantize_reference as reference
from harness import cli, cli_json


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def post(server, operation, query, body):
    reply = server.request("POST", f"/v1/{operation}?{query}", body)
    assert reply.status == 200, reply.body
    return reply


@pytest.mark.parametrize("bits", [*range(2, 49), 64])
@pytest.mark.parametrize("kind", ["int", "uint"])
def test_integers_fill_the_low_bits_first(server, kind, bits):
    lowest = -(2 ** (bits - 1)) if kind == "int" else 0
    random = np.random.default_rng(bits)
    values = [lowest, lowest + 2**bits - 1, *(lowest + int.from_bytes(random.bytes(8)) % 2**bits for _ in range(299))]
    want = sum(value % 2**bits << i * bits for i, value in enumerate(values)).to_bytes(-(-301 * bits // 8), "little")
    assert post(server, "pack", f"dtype={kind}{bits}", values).body == want
    answer = post(server, "unpack", f"dtype={kind}{bits}&count=301", want)
    assert [int(value) for value in answer.json["values"]] == values
    assert post(server, "pack", f"dtype={kind}{bits}", answer.body).body == want
    for beyond in (lowest - 1, lowest + 2**bits):
        refusal = server.request("POST", f"/v1/pack?dtype={kind}{bits}", [0, str(beyond)])
        assert refusal.status == 400 and "index 1 " in refusal.json["detail"]


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_floats_round_as_numpy_does(server, dtype):
    random = np.random.default_rng(0)
    halves = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(np.float64)
    wide = np.ldexp(random.uniform(-1, 1, 5000), random.integers(-160, 16, 5000))
    values = np.concatenate([-halves, (halves[1:] + halves[:-1]) / 2, wide, [np.inf, -np.inf, np.nan]])
    assert post(server, "pack", f"dtype={dtype}", npy(values)).body == values.astype(dtype).tobytes()


@pytest.mark.parametrize(
    "dtype",
    "bfloat16 float8_e4m3fn float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz float8_e8m0 float6_e2m3 float6_e3m2 "
    "float4_e2m1".split(),
)
def test_every_number_of_a_small_float_survives(server, dtype):
    every = post(server, "unpack", f"dtype={dtype}&format=npy", np.arange(65535 // 3 * 3, dtype="<u2").tobytes()).array
    again = post(server, "pack", f"dtype={dtype}", npy(every)).body
    np.testing.assert_array_equal(post(server, "unpack", f"dtype={dtype}&format=npy", again).array, every)


@pytest.mark.parametrize("dtype", ["q4_0", "q8_0", "mxfp4"])
def test_blocks_hold_what_their_scheme_gives(server, dtype):
    values = (np.random.default_rng(1).integers(-40, 41, (75, 32)) / 64).astype(np.float32)
    blocks = post(server, "pack", f"dtype={dtype}", npy(values)).body
    reals = post(server, "unpack", f"dtype={dtype}&format=npy", blocks).array
    np.testing.assert_array_equal(reals, reference.quantize(values, dtype).reals)


@pytest.mark.parametrize(
    "mode, codes",
    [
        ("std", [-128, -128, -3, -2, -1, 0, 1, 2, 3, 127, 127]),
        ("dpu", [-128, -127, -2, -1, 0, 0, 1, 2, 3, 127, 127]),
        ("py3", [-128, -128, -2, -2, 0, 0, 0, 2, 2, 126, 127]),
    ],
)
def test_ties_go_where_xir_sends_them(server, mode, codes):
    values = np.float32([-200, -127.5, -2.5, -1.5, -0.5, 0.49999997, 0.5, 1.5, 2.5, 126.5, 127.5]) / 8
    want = np.int8(codes).tobytes()
    assert post(server, "pack", f"dtype=xint8&fix_point=3&round={mode}&saturate=true", npy(values)).body == want
    model = server.store(npy(values), "ties.npy")
    assert server.get(f"{model}/tensors/0/packed?scheme=xint8:fix_point=3,round={mode}").body.endswith(want)


def test_a_scale_and_a_zero_point(server):
    query = "dtype=uint8&scale=0.5&zero_point=10"
    assert post(server, "pack", query, [-5, 0, 1.3]).body == bytes([0, 10, 13])
    assert post(server, "unpack", query, bytes([0, 10, 13])).json["values"] == [-5, 0, 1.5]


def test_one_value_fills_a_shape_and_becomes_a_tosa_constant(server):
    assert post(server, "pack", "dtype=int4&shape=3,3", "-2").body == b"\xee\xee\xee\xee\x0e"
    file = post(server, "pack", "dtype=uint8&shape=2,3&format=tosa&opposite_sign=true&name=k", [200]).body
    (tensor,) = server.upload(file, "k.tosa").json["tensors"]
    assert (tensor["name"], tensor["dtype"], tensor["shape"], tensor["stats"]["max"]) == ("k", "int8", [2, 3], -56)


def test_the_commands(server):
    packed = cli("pack", "-", "--dtype", "int16", stdin=b"\xef\xbb\xbf[[-1, 2], [3, -32768]]").stdout
    answer = cli_json("unpack", "-", "--dtype", "int16", "--shape", "2,2", "--opposite-sign", stdin=packed)
    assert answer == {"dtype": "uint16", "shape": [2, 2], "values": [65535, 2, 3, 32768]}
    assert cli("pack", "-", "--dtype", "int4", stdin=b"[]").stdout == b""


@pytest.mark.parametrize(
    "operation, query, body, status, words",
    [
        ("pack", "dtype=int8", [0] * 3000 + [1.5], 400, "index 3000 is 1.5"),
        ("pack", "dtype=int64", [0.5], 400, "index 0"),
        ("pack", "dtype=bool", [True, 2], 400, "index 1"),
        ("pack", "dtype=int8&scale=1&saturate=true", [1, "NaN"], 400, "index 1"),
        ("pack", "dtype=float16", [65519, 65520], 400, "index 1"),
        ("pack", "dtype=float4_e2m1", [6.9, 7], 400, "index 1"),
        ("pack", "dtype=float8_e4m3fn", ["NaN", "Infinity"], 400, "index 1"),
        ("pack", "dtype=q8_0", [0] * 40 + [1e30] + [1] * 23, 400, "index 40"),
        ("pack", "dtype=q8_0", [1], 400, "blocks of 32"),
        ("pack", "dtype=int4&format=tosa", [7, -8], 400, "index 1"),
        ("pack", "dtype=q4_k", [1], 400, "q4_0"),
        ("pack", "", [1], 400, "int2..int48"),
        ("pack", "dtype=int8", [[1, 2], [3]], 400, "ragged"),
        ("pack", "dtype=int8", [1, None], 400, "index 1"),
        ("pack", "dtype=int8&shape=3", [1, 2], 400, "takes 3 values"),
        ("pack", "dtype=int8&shape=-1", [1], 400, "shape"),
        ("pack", "dtype=int8&shape=100000,100000", [1], 413, "256 MiB"),
        ("pack", "dtype=int8&scale=0", [1], 400, "scale"),
        ("unpack", "dtype=int32", b"1234567", 400, "no whole number"),
        ("unpack", "dtype=int4&count=5", b"12", 400, "take 3 bytes"),
        ("unpack", "dtype=float16&opposite_sign=true", b"12", 400, "integer types"),
    ],
)
def test_refusals(server, operation, query, body, status, words):
    reply = server.request("POST", f"/v1/{operation}?{query}", body if isinstance(body, bytes) else json.dumps(body))
    assert reply.status == status and words in reply.json["detail"]
