"""What every command shares: arguments, output, terminals and exit statuses."""

import fcntl
import json
import os
import pty
import re
import struct
import subprocess
import termios
from pathlib import Path

import numpy as np
import pytest
from harness import BINARY, ROOT, cli, cli_json, safetensors
from serving import hollow_model, model, sha256, wait_until, weights


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "m.safetensors"
    path.write_bytes(model(1))
    return path


def start_on_terminal(*arguments, columns=80):
    """The process, and the terminal's other end."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    environment = {name: value for name, value in os.environ.items() if name != "COLUMNS"}
    process = subprocess.Popen([BINARY, *map(str, arguments)], stdout=theirs, stderr=theirs, env=environment)
    os.close(theirs)
    return process, ours


def rest_of(terminal):
    shown = b""
    try:
        while run := os.read(terminal, 1 << 16):
            shown += run
    except OSError:  # How Linux says that the other end has closed.
        pass
    os.close(terminal)
    return shown.decode()


def test_version_and_help():
    assert re.fullmatch(rb"weighbridge \d+\.\d+\.\d+\n", cli("--version").stdout)
    commands = re.findall(r"^  ([a-z]+) ", cli("--help").stdout.decode(), re.M)
    assert {"serve", "stats", "values", "id"} <= set(commands)
    for command in commands:
        assert f"Usage: weighbridge {command} [OPTIONS]" in cli(command, "--help").stdout.decode()


@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        ([], "Usage"),
        (["nonsense"], "nonsense"),
        (["stats"], "MODEL"),
        (["stats", "absent\x1b[2J"], "absent"),
        (["stats", "m", "--nonsense"], "--nonsense"),
        (["stats", "m", "--threads", "0"], "--threads"),
        (["stats", "m", "--max-tensors", "-1"], "--max-tensors"),
        (["stats", "m", "--max-header-bytes", "-1"], "--max-header-bytes"),
        (["serve", "--port", "70000"], "--port"),
    ],
)
def test_bad_usage_is_status_2(arguments, word):
    done = cli(*arguments, status=2)
    assert done.stdout == b""
    assert word.encode() in done.stderr
    assert b"\x1b" not in done.stderr


def test_json_is_what_the_api_returns_without_the_id(server, file):
    report = server.upload(model(1), file.name).json
    assert cli("id", file).stdout.decode() == sha256(model(1)) + "\n" == report.pop("id") + "\n"
    assert {**cli_json("stats", file), "name": report["name"]} == report


def test_threads_go_before_or_after_the_command(file):
    assert cli_json("--threads", 1, "stats", file) == cli_json("stats", file, "--threads", 2)


def test_limits_apply(file):
    assert b"header" in cli("stats", file, "--max-header-bytes", 10, status=2).stderr


def test_a_bad_instruction_set_is_refused(file):
    assert b"WEIGHBRIDGE_SIMD" in cli("stats", file, env={"WEIGHBRIDGE_SIMD": "mmx"}, status=2).stderr


def test_output_to_a_file_is_whole_or_absent(tmp_path):
    source, target = tmp_path / "m", tmp_path / "w.npy"
    source.write_bytes(model(2, 3_000_000))
    cli("values", source, "absent", "--format", "npy", "-o", target, status=2)
    assert list(tmp_path.iterdir()) == [source]
    assert cli("values", source, "w", "--format", "npy", "-o", target).stdout == b""
    np.testing.assert_array_equal(np.load(target), weights(2, 3_000_000))
    assert cli("values", source, 0, "--format", "npy").stdout == target.read_bytes()
    assert b"No space" in cli("values", source, 0, "--format", "npy", "-o", "/dev/full", status=2).stderr


def test_a_value_may_start_with_a_minus(file):
    for flag in (["--slice", "-2:"], ["--slice=-2:"]):
        np.testing.assert_array_equal(np.float32(cli_json("values", file, "w", *flag)["values"]), weights(1)[-2:])


def test_a_failed_check_is_status_1(tmp_path, file):
    (tmp_path / "broken").write_bytes(safetensors({"w": np.array([1, np.nan], np.float32)}))
    (tmp_path / "policy").write_text("[]")
    assert cli_json("check", tmp_path / "broken", status=1)["passed"] is False
    assert cli_json("check", file)["passed"] is True
    assert b"JSON object" in cli("check", file, "--policy", tmp_path / "policy", status=2).stderr


def test_binary_output_is_kept_off_a_terminal(file):
    process, terminal = start_on_terminal("values", file, "w", "--format", "npy")
    assert "-o FILE" in rest_of(terminal)
    assert process.wait() == 2


@pytest.mark.parametrize("columns", [80, 100])
def test_tables_fit_the_terminal(tmp_path, columns):
    (tmp_path / "m").write_bytes(safetensors({"very.long." * 30: weights(1)}))
    process, terminal = start_on_terminal("stats", tmp_path / "m", columns=columns)
    assert columns - 20 < max(map(len, rest_of(terminal).splitlines())) <= columns
    assert process.wait() == 0


def test_progress_shows_and_a_file_that_shrinks_is_an_error(tmp_path):
    slow = hollow_model(tmp_path / "slow")
    process, terminal = start_on_terminal("stats", slow)
    assert re.search(rb"\[#* *\] +\d+%", os.read(terminal, 1000))
    os.truncate(slow, 1000)
    shown = rest_of(terminal)
    assert process.wait() == 2
    assert "shrank" in shown
    assert "float64" not in shown


def test_id_of_a_file_that_shrinks(tmp_path):
    slow = hollow_model(tmp_path / "slow", 2 << 30)
    process = subprocess.Popen([BINARY, "id", slow], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    wait_until(lambda: str(slow) in Path(f"/proc/{process.pid}/maps").read_text())
    os.truncate(slow, 1000)
    printed, error = process.communicate()
    assert (process.returncode, printed) == (2, b"")
    assert b"shrank" in error


def test_a_list_may_come_before_the_arguments():
    sample = ROOT / "samples" / "sample.tflite"
    results = cli_json("quantize", "--scheme", "int8", "int4", sample)["results"]
    assert [result["scheme"] for result in results] == ["int8", "int4"]
    assert cli_json("diff", "--ignore", "pool/*", sample, sample)["passed"]
    assert b"MODEL is required" in cli("quantize", "--scheme", "int8", status=2).stderr


def test_a_limit_on_addresses_is_left_to_the_model(tmp_path):
    if b"__asan_init" in Path(BINARY).read_bytes():
        pytest.skip("AddressSanitizer needs terabytes of addresses")
    hollow_model(tmp_path / "model", 2 << 30)
    command = ["prlimit", f"--as={3 << 30}", BINARY, "values", tmp_path / "model", "w", "--slice", ":2", "--json"]
    assert json.loads(subprocess.check_output(command))["values"] == [0, 0]
