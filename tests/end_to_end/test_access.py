"""Who may ask what."""

import stat

import pytest
from harness import Server, cli
from serving import assert_problem, model, wait_until

FRONT_END = "https://tools.example.com"


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:1", "127.0.0.1", "127.8.9.1:80", "[::1]:8080"])
def test_loopback_names_need_no_token(server, host):
    assert server.get("/v1/models", {"Host": host, "Origin": f"http://{host}"}).status == 200


@pytest.mark.parametrize("host", ["evil.example", "localhost.evil.example", "127.0.0.1.evil.example:80", "10.0.0.1"])
def test_a_foreign_host_is_refused(server, host):
    assert_problem(server.get("/v1/models", {"Host": host}), 403, "--allow-host")


@pytest.mark.parametrize("origin", ["https://evil.example", "null", "http://127.0.0.1:1"])
def test_a_foreign_origin_is_refused(server, origin):
    reply = server.request("POST", "/v1/models", model(1), {"Origin": origin})
    assert_problem(reply, 403, "--allow-origin")
    assert "Access-Control-Allow-Origin" not in reply.headers


def test_allowed_origins_and_hosts(tmp_path):
    environment = {"WEIGHBRIDGE_ALLOW_ORIGIN": f"http://a.example,{FRONT_END}/"}
    with Server(tmp_path, "--token", "secret", "--allow-host", "proxy.example", env=environment) as server:
        asking = {"Origin": FRONT_END, "Access-Control-Request-Method": "PUT"}
        preflight = server.request("OPTIONS", "/v1/upload/m", headers=asking)
        assert (preflight.status, preflight.headers["Access-Control-Allow-Origin"]) == (204, FRONT_END)
        assert "PUT" in preflight.headers["Access-Control-Allow-Methods"]
        assert "Authorization" in preflight.headers["Access-Control-Allow-Headers"]
        refused = server.get("/v1/models", {"Origin": FRONT_END})
        assert (refused.status, refused.headers["Access-Control-Allow-Origin"]) == (401, FRONT_END)
        assert server.request("OPTIONS", "/v1/models", headers={**asking, "Origin": FRONT_END + ".evil"}).status == 403
        assert server.get("/v1/models", {"Host": "proxy.example:443", **bearer("secret")}).status == 200


def test_a_wildcard_origin_is_not_taken(tmp_path):
    assert b"one origin" in cli("serve", "--port", 0, "--data-dir", tmp_path, "--allow-origin", "*", status=2).stderr


def test_tokens(tmp_path):
    environment = {"WEIGHBRIDGE_TOKEN": "secret-full\n"}
    with Server(tmp_path, "--read-token", "secret-read", "--log-level", "debug", env=environment) as server:
        full, read_only = bearer("secret-full"), bearer("secret-read")
        for wrong in ({}, bearer(""), bearer("secret-ful"), bearer("secret-fulll"), {"Authorization": "secret-full"}):
            reply = server.get("/v1/models?access_token=secret-full", wrong)
            assert_problem(reply, 401, "token")
            assert reply.headers["WWW-Authenticate"] == "Bearer"
        assert [server.get(path).status for path in ("/healthz", "/readyz", "/metrics")] == [200, 200, 401]

        path = server.request("PUT", "/v1/upload/m", model(1), full).headers["Location"]
        assert [server.get(path, headers).status for headers in (read_only, read_only, {})] == [200, 200, 401]
        for method, target in [("PUT", "/v1/upload/m"), ("POST", "/v1/models"), ("PUT", "/v1/blobs/" + "0" * 64)]:
            assert_problem(server.request(method, target, model(2), read_only), 403, "read-only")
        assert_problem(server.request("DELETE", path, headers=read_only), 403, "read-only")
        assert server.request("PUT", "/v1/check", model(2), read_only).json["passed"] is True
        assert server.get(f"{path}/tensors?limit=secret-full", full).status == 400
        assert server.request("DELETE", path, headers=full).status == 204
        wait_until(lambda: '"status":204' in server.log)
        assert "secret" not in server.log


def test_another_address_gets_a_generated_token(tmp_path):
    tokens = []
    for _ in range(2):
        with Server(tmp_path, "--host", "0.0.0.0") as server:
            tokens.append((tmp_path / "token").read_text().strip())
            assert_problem(server.get("/v1/models"), 401)
            assert server.get("/v1/models", {"Host": "team.example", **bearer(tokens[-1])}).status == 200
            assert server.get("/healthz").status == 200
            assert tokens[-1] not in server.log
    assert tokens[0] == tokens[1]
    assert len(tokens[0]) == 64
    assert stat.S_IMODE((tmp_path / "token").stat().st_mode) == 0o600
