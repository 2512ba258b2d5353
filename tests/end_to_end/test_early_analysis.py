"""Files are measured as they arrive, with the digits of the command line."""

import json

import hub_files
import numpy as np
import pytest
from harness import Server, cli_json, safetensors
from serving import WAYS, assert_empty_store, assert_problem, form, model, sha256, upload_files, wait_until, weights


def tensors(seed, counts=(8, 7_000_000, 2_000_000, 8)):
    return {f"w{seed}.{i}": weights(seed + i, count) + i for i, count in enumerate(counts)}


def gguf(arrays, keys=None, order="<"):
    entries = {name: (0, array.shape, array.astype(order + "f4").tobytes()) for name, array in arrays.items()}
    return hub_files.gguf(entries, keys, order)


def safetensors_shards():
    shards = {f"{seed}.safetensors": tensors(seed, (2_500_000, 8)) for seed in (1, 2)}
    shards["small.safetensors"] = tensors(3, (8,))
    index = {"weight_map": {name: file for file, arrays in shards.items() for name in arrays}}
    files = {file: safetensors(arrays) for file, arrays in shards.items()}
    return files | {"model.safetensors.index.json": json.dumps(index).encode()}


def gguf_shards():
    return {
        f"m-{i + 1:05}-of-00003.gguf": gguf(tensors(i, counts), {"split.no": np.uint16(i), "split.count": np.uint16(3)})
        for i, counts in enumerate([(8,), (2_500_000, 8), (8, 2_500_000)])
    }


def assert_measured_early(server, count):
    wait_until(lambda: f'"analysed during the upload","detail":"{count} of ' in server.log, seconds=5)


def assert_same_digits(report, files, folder):
    folder.mkdir()
    assert report["tensors"] == cli_json("stats", hub_files.write_tree(folder, files))["tensors"]


FILES = {
    "safetensors": lambda: safetensors(tensors(0)),
    "gguf": lambda: gguf(tensors(0)),
    "big-endian": lambda: gguf(tensors(0), order=">"),
    "long header": lambda: safetensors(tensors(0), {"too long for the first step": "x" * (3 << 19)}),
}


@pytest.mark.parametrize(
    ("kind", "way"), [*((kind, "put") for kind in FILES), ("safetensors", "chunked"), ("gguf", "multipart")]
)
def test_one_file(fresh, tmp_path, kind, way):
    content = FILES[kind]()
    report = WAYS[way](fresh, content).json
    assert_measured_early(fresh, 4)
    assert_same_digits(report, {"m": content}, tmp_path / "local")
    assert report["id"] == sha256(content)


@pytest.mark.parametrize("shards", [safetensors_shards, gguf_shards])
def test_shards_in_one_form(fresh, tmp_path, shards):
    files = shards()
    report = upload_files(fresh, files).json
    assert_measured_early(fresh, 4)
    assert_same_digits(report, files, tmp_path / "local")


def test_shards_sent_as_blobs_to_another_replica(fresh, tmp_path):
    files = safetensors_shards()
    for content in files.values():
        assert fresh.request("PUT", f"/v1/blobs/{sha256(content)}", content).status == 201
    with (fresh.data_dir / "blobs" / sha256(files["1.safetensors"])).open("r+b") as blob:
        blob.seek(4096)
        blob.write(bytes(4096))  # Whatever read these weights again would give other numbers.
    with Server(fresh.data_dir, "--log-level", "debug") as other:
        reply = other.request("POST", "/v1/models", {"files": {name: sha256(files[name]) for name in files}})
        assert_measured_early(other, 4)
    assert_same_digits(reply.json, files, tmp_path / "local")
    fresh.request("DELETE", reply.headers["Location"])
    assert_empty_store(fresh.data_dir)


def test_a_check_whose_policy_follows_the_model(fresh):
    values = weights(1, 2_500_000)
    values[-1] = np.nan
    reply = fresh.request("POST", "/v1/check", *form([("model", "m", gguf({"w": values})), ("policy", "p", b"{}")]))
    assert_measured_early(fresh, 1)
    assert [(finding["rule"], finding["offset"]) for finding in reply.json["findings"]] == [("nan", values.size - 1)]


def test_a_header_that_is_most_of_its_file(fresh, tmp_path):
    content = gguf(tensors(0, (8, 100_000)), {"longer than one step": "x" * (17 << 20)})
    assert_same_digits(fresh.upload(content).json, {"m": content}, tmp_path / "local")


@pytest.mark.parametrize("way", ["put", "chunked"])
def test_a_large_file_that_is_cut_short_is_refused(fresh, way):
    assert_problem(WAYS[way](fresh, model(1, 9_000_000)[:-4]), 422, "cut short")
    assert_empty_store(fresh.data_dir)
