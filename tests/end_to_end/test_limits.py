"""The server's limits, its queue, and jobs that outlive a request."""

import contextlib
import select
import time

import numpy as np
import pytest
from harness import Server, safetensors
from serving import (
    assert_empty_store,
    assert_holds,
    assert_problem,
    connect,
    files_under,
    head,
    hollow_model,
    job_result,
    listed,
    metric,
    model,
    read_reply,
    sha256,
    upload_files,
    wait_until,
    weights,
)

ASYNC = {"Prefer": "respond-async"}


def test_upload_size(tmp_path):
    large = model(1, 2_000_000)
    with Server(tmp_path, "--max-upload-bytes", "1MiB") as server:
        assert_problem(server.upload(large), 413, "--max-upload-bytes")
        assert_problem(server.upload(iter([large])), 413, "1,048,576")
        assert_problem(upload_files(server, {"m": large}), 413)
        assert_problem(server.request("PUT", f"/v1/blobs/{sha256(large)}", large), 413)
        assert_empty_store(tmp_path)
        assert server.upload(model(1)).status == 201


def test_body_size(tmp_path):
    with Server(tmp_path, "--max-body-bytes", 100) as server:
        path = server.store(model(1))
        assert_problem(server.request("POST", f"{path}/check", b" " * 101), 413, "--max-body-bytes")
        assert server.request("POST", f"{path}/check", b" " * 100).status == 200


def test_limits_of_a_model(tmp_path):
    with Server(tmp_path, "--max-parts", 2, env={"WEIGHBRIDGE_MAX_TENSORS": "2"}) as server:
        assert_problem(server.upload(safetensors({name: weights(1) for name in "abc"})), 413)
        assert_problem(upload_files(server, {name: model(1) for name in "abc"}), 413, "--max-parts")


def test_more_files_than_can_be_mapped(server):
    blob = sha256(b"filler")
    server.request("PUT", f"/v1/blobs/{blob}", b"filler")
    files = {f"{number}.txt": blob for number in range(20_001)}
    assert_problem(server.request("POST", "/v1/models", {"files": files}), 413, "archive")


def test_silent_and_trickling_clients_are_ended(tmp_path):
    with Server(tmp_path, "--timeout-seconds", 1) as server:
        upload = head("PUT", "/v1/upload/m", "Content-Length: 100000")
        with connect(server, b"GET /hea") as silent, connect(server, upload) as trickling:
            while not select.select([trickling], [], [], 0.2)[0]:
                trickling.sendall(b"x")
            assert_problem(read_reply(trickling), 408, "slowly")
            assert silent.recv(1) == b""
        assert_empty_store(tmp_path)


def test_a_client_that_does_not_read_is_ended(tmp_path):
    with Server(tmp_path, "--timeout-seconds", 1) as server:
        path = server.store(model(1, 8_000_000))
        with connect(server, head("GET", f"{path}/tensors/0/values?format=npy")):
            wait_until(lambda: "read too slowly" in server.log)


def test_connections(tmp_path):
    with Server(tmp_path, "--max-connections", 2) as server:
        with connect(server), connect(server):
            refused = server.get("/v1/models")
            assert_problem(refused, 503, "--max-connections")
            assert int(refused.headers["Retry-After"]) > 0
            assert server.get("/healthz").status == 200
        wait_until(lambda: server.get("/v1/models").status == 200)


def test_the_oldest_models_make_room(tmp_path):
    with Server(tmp_path, "--max-store-bytes", 2 * len(model(0)) + 1) as server:
        paths = [server.store(model(seed)) for seed in range(3)]
        assert [server.get(path).status for path in paths] == [404, 200, 200]
        assert len(files_under(tmp_path / "blobs")) == 2
        assert_problem(server.upload(model(9, 1000)), 507, "--max-store-bytes")
        assert len(listed(server)) == 2


def test_blobs_that_no_model_names_have_a_quota_of_their_own(tmp_path):
    def put(content):
        time.sleep(0.02)  # A file's time is coarser than a model's.
        return server.request("PUT", f"/v1/blobs/{sha256(content)}", content)

    def stored_seeds():
        return [seed for seed in range(5) if sha256(model(seed)) in files_under(tmp_path / "blobs")]

    with Server(tmp_path, "--max-store-bytes", 2 * len(model(0)) + 1) as server:
        first = server.store(model(0))
        assert [put(model(seed)).status for seed in range(4)] == [200, 201, 201, 201]
        assert (stored_seeds(), server.get(first).status) == ([0, 2, 3], 200)
        refusal = put(bytes(3 * len(model(0))))
        assert refusal.status == 507 and b"--max-store-bytes" in refusal.body
    with Server(tmp_path, "--max-store-bytes", 2 * len(model(0)) + 1) as server:
        assert (stored_seeds(), server.get(first).status) == ([0, 2, 3], 200)
        # Only as a model do they displace one.
        shards = {f"model-0000{i + 1}-of-00002.safetensors": sha256(model(seed)) for i, seed in enumerate((2, 3))}
        assert server.request("POST", "/v1/models", {"files": shards}).status == 201
        assert (len(listed(server)), server.get(first).status) == (1, 404)


def test_old_models_expire(tmp_path):
    with Server(tmp_path, "--max-age-seconds", 1) as server:
        path = server.store(model(1))
        wait_until(lambda: server.get(path).status == 404 and not files_under(tmp_path / "blobs"))


def test_more_models_than_stay_open(tmp_path):
    with Server(tmp_path, "--max-open-models", 1, "--response-cache-bytes", 0) as server:
        paths = [server.store(model(seed)) for seed in range(3)]
        for seed in (0, 1, 2, 0):
            assert_holds(server, paths[seed], weights(seed))


@pytest.fixture
def busy(tmp_path):
    """A server with room for one large job and one more waiting, and the reports of three slow models."""
    slow = [hollow_model(tmp_path / name) for name in "abc"]
    with Server(tmp_path / "data", "--max-jobs", 1, "--max-queued-jobs", 1, *slow) as server:
        yield server, [f"/v1/models/{entry['id']}/report" for entry in listed(server)]


def test_a_full_queue_refuses_large_jobs_only_and_empties_when_clients_go(busy):
    server, (first, second, third) = busy
    with contextlib.ExitStack() as clients:
        clients.enter_context(connect(server, head("GET", first)))
        wait_until(lambda: metric(server, "jobs_running") == 1)
        clients.enter_context(connect(server, head("GET", second)))
        wait_until(lambda: metric(server, "jobs_queued") == 1)
        refused = server.get(third)
        assert_problem(refused, 503, "--max-queued-jobs")
        assert "Retry-After" in refused.headers
        assert_holds(server, server.store(model(1)), weights(1))
        assert server.get(first.replace("/report", "/tensors/0/values?limit=2")).json["values"] == [0, 0]
    wait_until(lambda: server.log.count("the job was cancelled") == 2)
    assert metric(server, "jobs_running") + metric(server, "jobs_queued") == 0


def test_jobs_show_progress_on_any_replica_and_can_be_cancelled(busy):
    server, (first, second, third) = busy
    jobs = [server.get(path, ASYNC).headers["Location"] for path in (first, second)]
    assert_problem(server.get(third, ASYNC), 503)
    with Server(server.data_dir) as replica:
        wait_until(lambda: any(0 < replica.get(job).json["progress"] < 1 for job in jobs))
        assert [replica.request("DELETE", job).status for job in jobs] == [204, 204]
    wait_until(lambda: server.log.count("the job was cancelled") == 2)
    assert_problem(server.get(jobs[0]), 404, "cancelled")


def test_a_job_is_lost_clearly_with_its_server(busy):
    server, (first, *_) = busy
    with Server(server.data_dir) as replica:
        job = server.get(first, ASYNC).headers["Location"]
        server.process.kill()
        server.process.wait()
        assert_problem(replica.get(job), 404, "stopped")


def test_sigterm_cancels_jobs_that_store_nothing(busy):
    server, (first, *_) = busy
    assert server.get(first, ASYNC).status == 202
    server.process.terminate()
    assert server.process.wait(60) == 0
    assert "the job was cancelled" in server.log


def test_a_job_ends_with_the_answer_of_its_request(server):
    content = model(30, 3_000_000)
    stored = job_result(server, server.request("PUT", "/v1/upload/m", content, ASYNC))
    path = stored.headers["Location"]
    assert (stored.status, stored.json["id"]) == (201, sha256(content))
    assert job_result(server, server.get(f"{path}/tensors", ASYNC)).body == server.get(f"{path}/tensors").body
    exported = job_result(server, server.get(f"{path}/tensors/0/values?format=npy", ASYNC))
    np.testing.assert_array_equal(exported.array, weights(30, 3_000_000))
    assert_problem(job_result(server, server.request("PUT", "/v1/upload/m", b"no model", ASYNC)), 415)
    assert_problem(server.get("/v1/models/" + "0" * 64, ASYNC), 404)
    assert_problem(server.get("/v1/jobs/..%2F..%2Fformat"), 404)
