"""HTTP itself: routing, framing, caching and what an operator sees."""

import gzip
import http.client
import json
import re
import signal
import socket

import numpy as np
import pytest
from harness import Server, cli, safetensors
from serving import (
    assert_holds,
    assert_problem,
    connect,
    half_upload,
    head,
    metric,
    model,
    read_reply,
    wait_until,
    weights,
)


@pytest.fixture(scope="module")
def stored(server):
    return server.store(safetensors({f"layer[{i}]+w": weights(i) for i in range(40)}))


def test_health_and_readiness(server):
    assert server.get("/healthz").json["status"] == "ok"
    assert server.get("/readyz").json["status"] == "ready"
    cli("health", "--port", server.port)
    cli("health", "--ready", env={"WEIGHBRIDGE_PORT": str(server.port)})


def test_health_fails_when_nothing_listens():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        assert b"cannot reach" in cli("health", "--port", reserved.getsockname()[1], status=1).stderr


def test_not_ready_without_the_data_folder(tmp_path):
    with Server(tmp_path / "data") as server:
        (tmp_path / "data").rename(tmp_path / "moved")
        assert_problem(server.get("/readyz"), 503, "data folder")
        cli("health", "--ready", "--port", server.port, status=1)


@pytest.mark.parametrize(
    "path", ["/nothing", "/v1/models/abc", "/v1/models/..%2F..%2Fformat", "/v1/models/" + "0" * 64]
)
def test_unknown_paths_and_models(server, path):
    assert_problem(server.get(path), 404)


def test_another_method_gets_405_with_allow(server, stored):
    reply = server.request("PATCH", stored)
    assert_problem(reply, 405, "PATCH")
    assert set(reply.headers["Allow"].split(", ")) == {"GET", "HEAD", "DELETE"}


def test_bad_parameters(server, stored):
    assert_problem(server.get(f"{stored}/tensors?limt=1"), 400, "limt", "limit")
    assert_problem(server.get(f"{stored}/tensors?match=%zz"), 400, "%25")
    assert_problem(server.get(f"{stored}/tensors/first/values"), 400, "index")
    assert_problem(server.get(f"{stored}/tensors/40/values"), 404, "40")


def test_json_bodies(server, stored):
    def check(body):
        return server.request("POST", f"{stored}/check", body)

    assert check(b"").json == check(b"\xef\xbb\xbf{}").json == server.get(f"{stored}/check").json
    assert_problem(check(b"{"), 400, "the request body")
    assert_problem(check([]), 400, "JSON object")
    assert_problem(check(dict.fromkeys(map(str, range(2000)), 0)), 400, "at most 1000")


def test_query_is_decoded(server, stored):
    assert server.get(f"{stored}/tensors?match=layer?[12]?%2Bw").json["total"] == 2
    assert server.get(f"{stored}/tensors?match=*+w").json["total"] == 0


def test_head_has_the_headers_of_get(server, stored):
    whole, only_head = server.get(stored), server.request("HEAD", stored)
    assert (only_head.status, only_head.body) == (200, b"")
    assert only_head.headers["Content-Length"] == str(len(whole.body))
    assert only_head.headers["ETag"] == whole.headers["ETag"]


def test_accept_chooses_a_table(server, stored):
    table = server.get(f"{stored}/tensors", {"Accept": "text/plain"})
    assert table.headers["Content-Type"].startswith("text/plain")
    assert b"layer[39]+w" in table.body
    assert server.get(f"{stored}/tensors", {"Accept": "application/json, text/plain, */*"}).json["total"] == 40
    assert stored.split("/")[-1].encode() in server.get("/v1/models", {"Accept": "text/plain"}).body


def test_gzip_only_on_request(server, stored):
    plain = server.get(f"{stored}/tensors")
    for _ in range(2):
        packed = server.get(f"{stored}/tensors", {"Accept-Encoding": "br, gzip;q=0.5"})
        assert packed.headers["Content-Encoding"] == "gzip"
        assert gzip.decompress(packed.body) == plain.body
        assert packed.headers["ETag"] != plain.headers["ETag"]
    assert server.get(f"{stored}/tensors", {"Accept-Encoding": "gzip;q=0"}).body == plain.body


def test_repeats_come_from_memory_until_a_delete(tmp_path):
    with Server(tmp_path) as server:
        path = server.store(model(1))
        first = server.get(path)
        wait_until(lambda: server.get(path).body == first.body and metric(server, "response_cache_hits_total") > 0)
        known = {"If-None-Match": first.headers["ETag"]}
        unchanged = server.get(path, known)
        assert (unchanged.status, unchanged.body) == (304, b"")
        assert server.get(path, {"If-None-Match": '"other"'}).status == 200
        assert server.request("DELETE", path).status == 204
        assert_problem(server.get(path, known), 404)


def test_one_connection_serves_every_kind_of_request(server):
    values = weights(2, 3_000_000)
    link = http.client.HTTPConnection("127.0.0.1", server.port)

    def ask(method, path, body=None):
        link.request(method, path, body)
        reply = link.getresponse()
        assert not reply.will_close
        return reply.status, reply.read()

    path = "/v1/models/" + json.loads(ask("PUT", "/v1/upload/m", iter([safetensors({"w": values})]))[1])["id"]
    assert ask("HEAD", f"{path}/tensors/0/values?format=npy") == (200, b"")
    assert ask("GET", f"{path}/tensors/0/values?format=npy")[1].endswith(values.tobytes())
    assert ask("GET", "/nothing")[0] == 404
    assert ask("PUT", "/v1/upload/m", b"no model")[0] == 415
    assert ask("DELETE", path) == (204, b"")
    link.close()


def test_pipelined_requests_are_answered_in_order(server):
    content = model(3)
    upload = head("PUT", "/v1/upload/m", f"Content-Length: {len(content)}") + content
    with connect(server, upload + head("GET", "/nothing") + head("GET", "/healthz", "Connection: close")) as link:
        assert re.findall(rb"HTTP/1.1 (\d+)", link.makefile("rb").read()) == [b"201", b"404", b"200"]


def test_a_stream_to_an_http_1_0_client_ends_by_closing(server):
    values = weights(4, 3_000_000)
    path = server.store(safetensors({"w": values}))
    with connect(server, f"GET {path}/tensors/0/values?format=npy HTTP/1.0\r\n\r\n".encode()) as link:
        np.testing.assert_array_equal(read_reply(link).array, values)


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        (b"\x16\x03\x01 not http\r\n\r\n", 400),
        (head("PUT", "/v1/upload/m", "Content-Length: -1"), 400),
        (head("PUT", "/v1/upload/m", "Content-Length: 5", "Transfer-Encoding: chunked"), 400),
        (head("PUT", "/v1/upload/m", "Transfer-Encoding: chunked") + b"zz\r\n", 400),
        (head("PUT", "/v1/upload/m", "Transfer-Encoding: chunked") + b"1;" + b"x" * 400_000, 400),
        (head("PUT", "/v1/upload/m", "Transfer-Encoding: gzip"), 400),
        (head("GET", "/healthz", *[f"X-{i}: " + "x" * 1000 for i in range(70)]), 431),
    ],
    ids=["binary", "length", "both framings", "chunk size", "chunk header", "coding", "header size"],
)
def test_malformed_requests(server, sent, status):
    with connect(server, sent) as link:
        assert_problem(read_reply(link), status)


def test_logs_are_json_lines_with_request_ids(tmp_path):
    with Server(tmp_path) as server:
        made = server.upload(model(1)).headers["X-Request-Id"]
        assert server.get("/v1/models/%1B[2J%0A", {"X-Request-Id": "mine-1"}).headers["X-Request-Id"] == "mine-1"
        wait_until(lambda: "mine-1" in server.log and server.log.endswith("\n"))
        lines = {line.get("request_id"): line for line in map(json.loads, server.log.splitlines())}
    assert (lines[made]["method"], lines[made]["status"], lines[made]["received"]) == ("PUT", 201, len(model(1)))
    assert lines["mine-1"]["status"] == 404
    assert "\x1b" not in lines["mine-1"]["detail"]


def test_metrics_count_by_route(tmp_path):
    with Server(tmp_path, "--threads", 1) as server:
        for seed in range(3):
            server.store(model(seed))
        server.request("BREW", "/made/up")
        route = 'route="/v1/upload/{filename}"'
        assert metric(server, f'requests_total{{{route},method="PUT",status="201"}}') == 3
        assert metric(server, f'request_duration_seconds_bucket{{{route},le="+Inf"}}') == 3
        assert metric(server, 'requests_total{route="none",method="other",status="404"}') == 1
        assert metric(server, "received_bytes_total") == 3 * len(model(0))
        assert metric(server, "threads") == 1


def test_sigterm_finishes_requests_in_flight(tmp_path):
    content = model(1, 1_000_000)
    with Server(tmp_path) as server, connect(server) as idle, half_upload(server, content) as link:
        server.process.send_signal(signal.SIGTERM)
        assert idle.recv(1) == b""
        link.sendall(content[len(content) // 2 :])
        reply = read_reply(link)
        assert (reply.status, reply.headers["Connection"]) == (201, "close")
        assert server.process.wait(60) == 0
    assert not list((tmp_path / "tmp").iterdir())
    with Server(tmp_path) as server:
        assert_holds(server, reply.headers["Location"], weights(1, 1_000_000))


def test_sigterm_does_not_wait_for_ever(tmp_path):
    with Server(tmp_path, "--drain-seconds", 1) as server, half_upload(server, model(1, 1_000_000)):
        server.process.send_signal(signal.SIGTERM)
        assert server.process.wait(30) == 1


def test_a_port_in_use_is_reported(server, tmp_path):
    assert b"cannot listen" in cli("serve", "--port", server.port, "--data-dir", tmp_path, status=2).stderr
