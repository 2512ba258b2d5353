"""The store under kills, full disks, damage and replicas; and files that change while they are mapped."""

import os
import resource
import socket
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from harness import Server, cli
from serving import (
    assert_empty_store,
    assert_holds,
    assert_problem,
    connect,
    files_under,
    half_upload,
    head,
    hollow_model,
    listed,
    metric,
    model,
    read_reply,
    sha256,
    sharded,
    unfinished_files,
    upload_files,
    wait_until,
    weights,
)

LARGE = 8_000_000  # More values than socket buffers hold.


def test_a_kill_keeps_what_was_acknowledged_and_nothing_else(tmp_path):
    with Server(tmp_path) as server:
        path = server.store(model(1))
        link = half_upload(server, model(2, 1_000_000))
    link.close()
    # As a kill between moving a blob into place and writing its manifest leaves it.
    (tmp_path / "blobs" / sha256(model(3))).write_bytes(model(3))
    with Server(tmp_path) as server:
        assert_holds(server, path, weights(1))
        server.request("DELETE", path)
        assert_empty_store(tmp_path)


def test_an_abandoned_upload_leaves_nothing(tmp_path):
    with Server(tmp_path) as server:
        half_upload(server, model(1, 20_000_000)).close()
        wait_until(lambda: not unfinished_files(tmp_path))
        assert_empty_store(tmp_path)


def test_a_full_disk_is_507(tmp_path):
    with Server(tmp_path) as server:
        path = server.store(model(1))
    with Server(tmp_path, "--min-free-bytes", "1000TiB") as server:
        assert_problem(server.upload(model(2)), 507, "--min-free-bytes")
        assert_holds(server, path, weights(1))
        assert server.request("DELETE", path).status == 204


@pytest.mark.parametrize(("most_bytes", "count"), [(6 << 20, 2_000_000), (150, 1)], ids=["blob", "manifest"])
def test_a_failed_write_is_507_and_the_server_goes_on(tmp_path, most_bytes, count):
    with Server(tmp_path) as server:
        unlimited = resource.RLIM_INFINITY
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (most_bytes, unlimited))
        assert_problem(server.upload(model(1, count)), 507, "cannot write")
        assert_empty_store(tmp_path)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
        assert_holds(server, server.store(model(1, count)), weights(1, count))


def test_one_model_uploaded_many_times_at_once(tmp_path):
    content = model(1, 500_000)
    with Server(tmp_path) as one, Server(tmp_path) as two, ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda server: server.upload(content), [one, two] * 4))
        assert sorted(reply.status for reply in replies) == [200] * 7 + [201]
        assert len({reply.body for reply in replies}) == 1
        assert not unfinished_files(tmp_path)


def test_replicas_share_uploads_and_deletes(tmp_path):
    content = model(1, 1_000_000)
    with Server(tmp_path) as one, half_upload(one, content) as link, Server(tmp_path) as two:
        link.sendall(content[len(content) // 2 :])
        path = read_reply(link).headers["Location"]
        assert_holds(two, path, weights(1, 1_000_000))
        assert_holds(one, two.store(model(2)), weights(2))
        wait_until(lambda: two.get(path).status == 200 and metric(two, "response_cache_hits_total") > 0)
        assert one.request("DELETE", path).status == 204
        assert_problem(two.get(path), 404)
        wait_until(lambda: sha256(content) not in open(f"/proc/{two.process.pid}/maps").read())


def exporting(server, path):
    link = connect(server, head("GET", f"{path}/tensors/0/values?format=npy"))
    wait_until(lambda: link.recv(1, socket.MSG_PEEK))
    return link


def test_a_read_outlasts_a_delete(tmp_path):
    with Server(tmp_path) as server, Server(tmp_path) as replica:
        for deleter in (server, replica):
            path = server.store(model(1, LARGE))
            with exporting(server, path) as link:
                assert deleter.request("DELETE", path).status == 204
                np.testing.assert_array_equal(read_reply(link).array, weights(1, LARGE))


@pytest.mark.parametrize("lost", [4, 4 * LARGE - 1000], ids=["within the last page", "most of it"])
def test_a_stored_file_that_shrinks_gives_no_wrong_value(tmp_path, lost):
    content = model(1, LARGE)
    with Server(tmp_path) as server:
        path = server.store(content)
        with exporting(server, path) as link:
            os.truncate(tmp_path / "blobs" / sha256(content), len(content) - lost)
            with pytest.raises(Exception, match="IncompleteRead"):
                read_reply(link)
        assert_problem(server.get(f"{path}/tensors/0/values"), 422, "upload it again")
        assert server.upload(content).status == 200
        assert_holds(server, path, weights(1, LARGE))


def test_a_missing_blob_is_reported(tmp_path):
    with Server(tmp_path) as server:
        path = server.store(model(1))
    (tmp_path / "blobs" / sha256(model(1))).unlink()
    with Server(tmp_path) as server:
        assert_problem(server.get(path), 422, "missing")


def test_results_come_back_without_the_weights_unless_they_are_damaged(tmp_path):
    with Server(tmp_path) as server:
        report = server.upload(model(1)).json
    path, blob = f"/v1/models/{report['id']}/report", tmp_path / "blobs" / report["id"]
    blob.write_bytes(model(2))
    with Server(tmp_path) as server:
        assert server.get(path).json == report

    blob.write_bytes(model(1))
    (result,) = (tmp_path / "cache" / report["id"]).iterdir()
    intact = result.read_bytes()
    for damaged in (b"", intact[:-1], intact[:64] + bytes(len(intact) - 64)):
        result.write_bytes(damaged)
        with Server(tmp_path) as server:
            assert server.get(path).json == report


@pytest.mark.parametrize("damage", [b"", b"{}", b"\0" * 100])
def test_a_damaged_manifest_loses_no_model(tmp_path, damage):
    with Server(tmp_path) as server:
        single, several = server.store(model(1)), upload_files(server, sharded(2)).headers["Location"]
    for manifest in (tmp_path / "models").iterdir():
        manifest.write_bytes(damage)
    with Server(tmp_path) as server:
        assert_holds(server, single, weights(1))
        assert_problem(server.get(several), 422, "manifest", "upload it again")
        assert sorted(entry["damaged"] for entry in listed(server)) == [False, True]
        assert len(files_under(tmp_path / "blobs")) == 4
        assert upload_files(server, sharded(2)).status == 201
        assert_holds(server, several, weights(2))


def test_a_newer_store_is_refused_untouched(tmp_path):
    (tmp_path / "format").write_text("weighbridge store 2\n")
    assert b"newer" in cli("serve", "--port", 0, "--data-dir", tmp_path, status=2).stderr
    assert [entry.name for entry in tmp_path.iterdir()] == ["format"]


def test_files_that_were_in_the_folder_are_left_alone(tmp_path):
    theirs = ["tmp/notes.txt", "models/mine.onnx", f"blobs/{sha256(b'')}"]
    for name in theirs:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("mine")
    assert b"another --data-dir" in cli("serve", "--port", 0, "--data-dir", tmp_path, status=2).stderr
    assert sorted(files_under(tmp_path)) == sorted(theirs)


def test_files_in_place_are_checked_at_each_request_and_never_deleted(tmp_path):
    file = tmp_path / "local.safetensors"
    file.write_bytes(model(1))
    with Server(tmp_path / "data", file) as server:
        (entry,) = listed(server)
        path = f"/v1/models/{entry['id']}"
        assert (entry["name"], entry["in_place"], server.get(path).json["id"]) == (file.name, True, entry["id"])
        assert_holds(server, path, weights(1))
        assert_problem(server.request("DELETE", path), 403, "in place")
        file.write_bytes(model(2, 65))
        assert_problem(server.get(path), 404, "changed")
        assert_holds(server, f"/v1/models/{listed(server)[0]['id']}", weights(2, 65))
        file.unlink()
        assert listed(server) == []
        assert_empty_store(server.data_dir)


def test_a_file_in_place_that_shrinks_under_a_job(tmp_path):
    file = hollow_model(tmp_path / "slow.safetensors")
    with Server(tmp_path / "data", file) as server:
        with connect(server, head("GET", f"/v1/models/{listed(server)[0]['id']}")) as link:
            wait_until(lambda: metric(server, "jobs_running") == 1)
            os.truncate(file, 1000)
            assert_problem(read_reply(link), 409, "slow.safetensors", "shrank")
        assert server.get("/healthz").status == 200
