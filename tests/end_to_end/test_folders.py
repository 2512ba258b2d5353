"""One model in several files: shards, folders, archives and the hub's cache."""

import gzip
import hashlib
import json
import subprocess
import tarfile
import zipfile

import numpy as np
import pytest
from harness import ROOT, cli, cli_json, safetensors
from hub_files import Opened, assert_same, complaint, gguf, npy, refusal, tarred, tensor, torch_zip, write_tree, zipped

A, B = np.random.default_rng(2).normal(size=(2, 40, 30)).astype(np.float32)
FIRST, SECOND = "model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"
INDEX = "model.safetensors.index.json"
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\n"
SHARDS = {FIRST: safetensors({"a": A}), SECOND: safetensors({"b": B})}
FOLDER = {
    **SHARDS,
    INDEX: json.dumps({"weight_map": {"b": SECOND, "a": FIRST}}).encode(),
    "config.json": b'\xef\xbb\xbf{"model_type": "llama", "limit": [0, Infinity], "text_config": {"head_dim": 8}}',
    "README.md": b"# A model",
    "._" + FIRST: b"\0\5\x16\7",
}


def names(report):
    return [entry["name"] for entry in report["tensors"]]


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


@pytest.mark.parametrize("path", ["", INDEX])
def test_a_hub_folder_is_one_model(tmp_path, path):
    report = cli_json("stats", write_tree(tmp_path, FOLDER) / path)
    assert names(report) == ["a", "b"] and report["complete"] and report["warnings"] == []
    assert report["metadata"]["config"] == {"model_type": "llama", "head_dim": 8}


@pytest.mark.parametrize("pattern", ["x-{:05}-of-00002.st", "x-{}-of-2.bin"])
@pytest.mark.parametrize("start", [0, 1])
def test_shards_need_no_index(tmp_path, pattern, start):
    files = {pattern.format(start + at): content for at, content in enumerate(SHARDS.values())}
    report = cli_json("stats", write_tree(tmp_path, files))
    assert names(report) == ["a", "b"] and report["complete"]


def test_pytorch_shards(tmp_path):
    files = {"one.bin": torch_zip({"a": tensor(A)}), "two.bin": torch_zip({"b": tensor(B)})}
    index = {"weight_map": {"a": "one.bin", "b": "two.bin"}}
    report = cli_json("stats", write_tree(tmp_path, {**files, "pytorch_model.bin.index.json": index}))
    assert report["format"] == "pytorch" and names(report) == ["a", "b"]


def test_a_missing_shard_is_named(tmp_path):
    write_tree(tmp_path, FOLDER).joinpath(SECOND).unlink()
    report = cli_json("stats", tmp_path)
    assert report["missing"] == [SECOND] and not report["complete"]
    assert SECOND in report["tensors"][1]["unavailable"]
    (tmp_path / INDEX).unlink()
    assert cli_json("stats", tmp_path)["missing"] == [SECOND]


@pytest.mark.parametrize(
    ("content", "words"), [(LFS_POINTER, "Git LFS"), (SHARDS[SECOND][:-1], "cut short")], ids=[1, 2]
)
def test_a_bad_shard_is_named(tmp_path, content, words):
    message = complaint(write_tree(tmp_path, {**FOLDER, SECOND: content}))
    assert SECOND in message and words in message


def test_one_shard_given_alone_is_that_file(tmp_path):
    path = write_tree(tmp_path, FOLDER) / FIRST
    report = cli_json("stats", path)
    assert names(report) == ["a"] and "shard 1 of 2" in report["warnings"][0]
    assert hashlib.sha256(SHARDS[FIRST]).hexdigest() in cli("id", path).stdout.decode()


def test_a_name_in_an_index_cannot_leave_the_folder(tmp_path):
    outside = write_tree(tmp_path, SHARDS) / FIRST
    weight_map = {"a": f"../{FIRST}", "b": str(outside), "c": "link"}
    folder = write_tree(tmp_path / "model", {INDEX: {"weight_map": weight_map}})
    (folder / "link").symlink_to(outside)
    for path in (folder, folder / INDEX):
        report = cli_json("stats", path)
        assert [entry["stats"] for entry in report["tensors"]] == [None] * 3
        assert "leads out of the folder" in report["warnings"][0]


def test_a_hub_folder_with_copies_opens_what_transformers_would(tmp_path):
    copies = {"pytorch_model.bin": torch_zip({"old": tensor(A)}), "gguf/model.gguf": gguf({})}
    files = {"model.safetensors": SHARDS[FIRST], "config.json": {}, "training_args.bin": torch_zip({}), **copies}
    report = cli_json("stats", write_tree(tmp_path, files))
    assert names(report) == ["a"] and all(name in report["warnings"][0] for name in copies)
    assert names(cli_json("stats", tmp_path, "--model", "pytorch_model.bin")) == ["old"]
    assert cli_json("stats", tmp_path, "--model", "gguf/")["format"] == "gguf"


def test_several_models_are_listed_for_the_request_to_choose(tmp_path, server):
    files = {"unet/model.safetensors": SHARDS[FIRST], "vae/model.safetensors": SHARDS[SECOND], "input.npy": npy(A)}
    message = complaint(write_tree(tmp_path, files))
    assert "2 models" in message and "unet/model.safetensors" in message and "--model" in message
    assert "no model here is named 'text'" in complaint(tmp_path, "--model", "text")
    archive = tarred(under("top", files), "gz")
    assert "top/vae/model.safetensors" in refusal(server, archive, 400)
    assert names(server.request("PUT", "/v1/upload/both.tgz?model=vae", archive).json) == ["b"]


def test_a_folder_without_a_model_says_why(tmp_path):
    assert "none of the 2 files" in complaint(write_tree(tmp_path, {"config.json": {}, "README.md": b"#"}))
    write_tree(tmp_path, {"model.safetensors": LFS_POINTER, "training_args.bin": torch_zip({})})
    assert "Git LFS" in complaint(tmp_path)
    assert "limit of 3" in complaint(tmp_path, "--max-parts", 3)


@pytest.mark.parametrize("path", ["", "snapshots/new", f"snapshots/new/{INDEX}"])
def test_a_hub_cache_opens_as_it_is(tmp_path, path):
    cache = write_tree(tmp_path / "models--me--net", {"refs/main": b"new", "snapshots/old/model.gguf": gguf({})})
    (cache / "snapshots/new").mkdir()
    for number, (name, content) in enumerate(FOLDER.items()):
        write_tree(cache, {f"blobs/{number}": content})
        (cache / "snapshots/new" / name).symlink_to(f"../../blobs/{number}")
    assert names(cli_json("stats", cache / path)) == ["a", "b"]


def zstd_tar(files, command):
    return subprocess.run([command, "-c"], input=tarred(files), capture_output=True, check=True).stdout


ARCHIVES = {
    "tar.zst": lambda files: zstd_tar(files, "zstd"),
    "tar.zst in frames": lambda files: zstd_tar(files, "pzstd"),
    "zip": zipped,
    "deflated": lambda files: zipped(files, zipfile.ZIP_DEFLATED),
    **{f"tar.{kind}": lambda files, kind=kind: tarred(files, kind) for kind in ("", "gz", "bz2", "xz")},
}


@pytest.mark.parametrize("kind", ARCHIVES)
def test_an_archive_of_a_folder(server, kind):
    model = Opened(server, ARCHIVES[kind](under("./modèle " + "x" * 120, FOLDER) | under("__MACOSX", SHARDS)))
    assert model.report["complete"] and model.report["metadata"]["config"]["model_type"] == "llama"
    assert_same(model["a"], A)
    assert_same(model["b"], B)


def test_a_tar_starts_with_a_name_that_is_no_magic_number(server):
    assert_same(Opened(server, tarred(under("GGUF", SHARDS)))["a"], A)


@pytest.mark.parametrize("kind", ARCHIVES)
def test_an_archive_that_is_cut_short(server, kind):
    assert refusal(server, ARCHIVES[kind](SHARDS)[:3000], 422)


@pytest.mark.parametrize("kind", ["deflated", "tar.gz", "tar.bz2", "tar.xz", "tar.zst"])
def test_damage_in_compressed_data_is_not_taken_for_weights(server, kind):
    content = bytearray(ARCHIVES[kind](SHARDS))
    content[2000] ^= 1
    assert "damaged" in refusal(server, bytes(content), 422)


@pytest.mark.parametrize("kind", [tarfile.SYMTYPE, tarfile.LNKTYPE])
def test_links_in_an_archive_are_not_followed(server, tmp_path, kind):
    target = write_tree(tmp_path, SHARDS) / SECOND
    archive = tarred({INDEX: FOLDER[INDEX], FIRST: SHARDS[FIRST]}, links=[(SECOND, str(target), kind)])
    assert Opened(server, archive).report["missing"] == [SECOND]


@pytest.mark.parametrize("kind", ["deflated", "tar.gz"])
def test_only_bytes_really_inflated_count_against_the_limit(tmp_path, kind):
    files = {"model.safetensors": safetensors({"zeros": np.zeros(1 << 18)})}
    write_tree(tmp_path, {"packed": ARCHIVES[kind](files), "stored": zipped(files)})
    assert "inflates past the limit" in complaint(tmp_path / "packed", "--max-inflated-bytes", 1 << 20)
    assert cli_json("stats", tmp_path / "stored", "--max-inflated-bytes", 1)["complete"]


@pytest.mark.parametrize("name", ["m", "mm", "mmm", "mmmm"])
def test_a_flat_buffer_at_any_offset_of_a_zip(server, name):
    content = (ROOT / "samples/sample.tflite").read_bytes()
    assert Opened(server, zipped({name: content})).tensors == Opened(server, content).tensors


def test_members_of_a_zip_may_not_overlap(server):
    content = zipped({"a": bytes(99), "b": bytes(99)})
    sizes = (99).to_bytes(4, "little") * 2
    assert "overlap" in refusal(server, content.replace(sizes, (200).to_bytes(4, "little") * 2), 422)


def test_a_magic_number_alone_makes_no_archive(server):
    assert "header" in refusal(server, b"BZh, and then anything else", 422)


def test_compressed_files_nest_only_so_far(server):
    content = gzip.compress(SHARDS[FIRST][:99]) + gzip.compress(SHARDS[FIRST][99:])
    assert_same(Opened(server, content)["a"], A)
    for _ in range(4):
        content = gzip.compress(content)
    assert "inside 4 archives" in refusal(server, content, 413)
