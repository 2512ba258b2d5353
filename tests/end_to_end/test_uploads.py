"""Every way in which a model reaches the server."""

import json
import struct

import numpy as np
import pytest
from harness import Server, cli_json, safetensors
from serving import (
    WAYS,
    assert_empty_store,
    assert_holds,
    assert_problem,
    connect,
    files_under,
    form,
    head,
    listed,
    model,
    read_reply,
    sha256,
    sharded,
    upload_files,
    weights,
)


@pytest.mark.parametrize("count", [5, (1 << 20) - 18, 2_500_001])  # The second makes a file of exactly 4 MiB.
@pytest.mark.parametrize("way", WAYS)
def test_upload_list_and_delete(fresh, way, count):
    content, values = model(1, count), weights(1, count)
    reply = WAYS[way](fresh, content)
    path, report = f"/v1/models/{sha256(content)}", reply.json
    assert (reply.status, reply.headers["Location"]) == (201, path)
    assert (report["id"], report["name"], report["bytes"]) == (sha256(content), "a b.bin", len(content))
    assert report["tensors"][0]["stats"]["std"] == pytest.approx(values.std(dtype=float), rel=1e-5)
    assert_holds(fresh, path, values)

    again = fresh.upload(content, "other")
    assert (again.status, again.json) == (200, report)
    (entry,) = listed(fresh)
    assert [entry[key] for key in ("id", "name", "format", "bytes")] == [
        report["id"],
        "a b.bin",
        "safetensors",
        len(content),
    ]
    assert fresh.request("DELETE", path).status == 204
    assert_problem(fresh.request("DELETE", path), 404)
    assert_empty_store(fresh.data_dir)


@pytest.mark.parametrize(
    ("content", "status"), [(b"", 415), (b"<!DOCTYPE html><html></html>", 415), (model(1)[:-1], 422)], ids=range(3)
)
@pytest.mark.parametrize("way", WAYS)
def test_bad_files_store_nothing(fresh, way, content, status):
    assert_problem(WAYS[way](fresh, content), status)
    assert_empty_store(fresh.data_dir)


def test_continue_is_sent_only_for_an_upload_that_can_go_on(server):
    content = model(20)
    expecting = (f"Content-Length: {len(content)}", "Expect: 100-continue")
    with connect(server, head("PUT", "/v1/upload/m", *expecting)) as link:
        assert link.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        link.sendall(content)
        assert read_reply(link).status == 201
    with connect(server, head("PUT", "/v1/upload/m?nmae=x", *expecting)) as link:
        assert link.recv(100).startswith(b"HTTP/1.1 400")


def test_any_name_is_only_a_label(fresh):
    path = "/v1/upload/..%2F..%2F%FF%0D%0AX:%20y"
    reply = fresh.request("PUT", path, model(1))
    assert reply.json["name"] == "../../\ufffd\r\nX: y"
    assert listed(fresh)[0]["name"] == reply.json["name"]
    assert [entry.name for entry in fresh.data_dir.parent.iterdir()] == ["data"]


def test_several_files_have_one_id_however_they_come(fresh, tmp_path):
    files = sharded(1)
    reply = upload_files(fresh, {f"llama/{name}": content for name, content in files.items()})
    assert (reply.status, reply.json["name"]) == (201, "llama")
    assert reply.json["bytes"] == sum(map(len, files.values()))
    assert [tensor["name"] for tensor in reply.json["tensors"]] == ["a", "b"]
    assert upload_files(fresh, dict(reversed(files.items()))).json["id"] == reply.json["id"]
    (tmp_path / "local").mkdir()
    for name, content in files.items():
        (tmp_path / "local" / name).write_bytes(content)
    assert cli_json("id", tmp_path / "local")["id"] == reply.json["id"]


def composite_preimage(choices, files):
    """As docs/store.md gives it."""

    def pairs(items):
        texts = [text.encode() for pair in sorted(items) for text in pair]
        return struct.pack("<Q", len(items)) + b"".join(struct.pack("<Q", len(text)) + text for text in texts)

    hashes = [(name, sha256(content)) for name, content in files.items()]
    return b"\0weighbridge model id 1\0" + pairs(choices) + pairs(hashes)


def test_choices_are_part_of_the_id_and_no_file_can_claim_it(fresh):
    files = {"one.safetensors": model(1), "two.safetensors": model(2)}
    for seed, name in enumerate(files, 1):
        reply = upload_files(fresh, files, f"?model={name}")
        preimage = composite_preimage([("model", name)], files)
        assert reply.json["id"] == sha256(preimage)
        assert_problem(fresh.upload(preimage), 415)
        with Server(fresh.data_dir) as other:
            assert_holds(other, reply.headers["Location"], weights(seed))


def test_bad_forms(fresh):
    body, headers = form([("file", "m", model(1))])
    assert_problem(fresh.request("POST", "/v1/models", body[:-10], headers), 400, "closing boundary")
    assert_problem(fresh.request("POST", "/v1/models", body, {"Content-Type": "multipart/form-data"}), 400, "boundary")
    assert_problem(fresh.request("POST", "/v1/models", *form(fields=[("file", "m.onnx")])), 400, "@")
    assert_problem(fresh.request("POST", "/v1/models", *form([("file", "m", model(1))] * 2)), 400)
    assert_empty_store(fresh.data_dir)


def test_blobs_are_verified_and_shared(fresh):
    files = sharded(1)
    hashes = {name: sha256(content) for name, content in files.items()}
    assert_problem(fresh.request("POST", "/v1/models", {"files": hashes}), 400, "/v1/blobs/")
    for name, content in files.items():
        path = f"/v1/blobs/{hashes[name]}"
        assert_problem(fresh.request("PUT", path, content + b" "), 400, sha256(content + b" "))
        assert fresh.request("HEAD", path).status == 404
        assert [fresh.request("PUT", path, content).status for _ in range(2)] == [201, 200]
        assert fresh.request("HEAD", path).status == 200
    with Server(fresh.data_dir):  # Starting tidies the store, and must leave blobs that wait for their model.
        pass

    # As curl -d sends it: labelled as a form.
    label = {"Content-Type": "application/x-www-form-urlencoded"}
    whole = fresh.request("POST", "/v1/models", json.dumps({"files": hashes, "name": "whole"}), label)
    assert (whole.status, whole.json["name"]) == (201, "whole")
    assert whole.json["id"] == sha256(composite_preimage([], files))
    shard = fresh.request("POST", "/v1/models", {"files": {"one": hashes["one.safetensors"]}})
    assert shard.json["id"] == hashes["one.safetensors"]
    fresh.request("DELETE", whole.headers["Location"])
    assert list(files_under(fresh.data_dir / "blobs")) == [hashes["one.safetensors"]]
    assert_holds(fresh, shard.headers["Location"], weights(1))


@pytest.mark.parametrize("files", [{}, [], {"a": "../format"}, {"a": 5}])
def test_bad_lists_of_blobs(server, files):
    assert_problem(server.request("POST", "/v1/models", {"files": files}), 400, "SHA-256")
    assert_problem(server.request("PUT", "/v1/blobs/..%2Fformat", b"x"), 400, "SHA-256")


def test_check_stores_nothing(fresh):
    broken = safetensors({"w": np.array([1, np.nan, 2], np.float32)})
    assert fresh.request("PUT", "/v1/check/m", model(1)).json["passed"] is True
    assert fresh.request("PUT", "/v1/check", broken).json["passed"] is False
    failed = fresh.request("POST", "/v1/check?fail=true", *form([("model", "m", broken)]))
    assert (failed.status, failed.json["findings"][0]["tensor"]) == (409, "w")
    lenient = form([("model", "m", broken)], [("policy", '{"ignore": ["w"]}')])
    assert fresh.request("POST", "/v1/check?fail=true", *lenient).json["passed"] is True
    for policy in (form([("model", "m", broken)], [("policy", '{"nonsense": 1}')]),
                   form([("policy", "p.json", b'{"nonsense": 1}'), ("model", "m", broken)])):  # fmt: skip
        assert_problem(fresh.request("POST", "/v1/check", *policy), 400, "nonsense")
    assert_empty_store(fresh.data_dir)
