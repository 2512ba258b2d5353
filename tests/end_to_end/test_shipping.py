"""What `cmake --install` leaves, and the commands of the CI jobs in deploy/ci."""

import json
import os
import re
import subprocess
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np
import pytest
import yaml
from harness import BINARY, ROOT, safetensors
from hub_files import write_tree

BUILD = Path(BINARY).parent


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    if not (BUILD / "cmake_install.cmake").exists():
        pytest.skip("the binary is not in its build folder")
    folder = tmp_path_factory.mktemp("installed prefix")
    output_of("cmake", "--install", BUILD, "--prefix", folder)
    return folder


def test_the_installed_program_reads_the_installed_sample(prefix):
    sample = prefix / "share/weighbridge/samples/sample.tflite"
    assert json.loads(output_of(prefix / "bin/weighbridge", "stats", sample, "--json"))["format"] == "tflite"
    assert (prefix / "share/doc/weighbridge/docs/deploy.md").exists()


def test_every_static_library_and_npm_package_has_its_notice(prefix):
    notices = prefix / "share/weighbridge/notices"
    link_command = output_of("ninja", "-C", BUILD, "-t", "commands", "-s", "weighbridge")
    owners = output_of("dpkg-query", "--search", *re.findall(r" (/usr/\S+\.a)\b", link_command))
    packages = {re.sub(r"^libboost-\D+", "libboost", line.split(":")[0]) for line in owners.splitlines()}
    assert packages <= {notice.stem for notice in notices.glob("*.txt")}
    for package in json.loads((ROOT / "web/package.json").read_text())["dependencies"]:
        assert list((notices / "npm" / package).glob("LICENSE*")), package


def gitlab_script(command):
    return "\n".join(yaml.safe_load((ROOT / "deploy/ci/gitlab-ci.yml").read_text())[f"weighbridge-{command}"]["script"])


def github_script(command):
    job = yaml.safe_load((ROOT / "deploy/ci/github-actions.yml").read_text())["jobs"]["weighbridge"]
    [arguments] = [row["arguments"] for row in job["strategy"]["matrix"]["include"] if row["name"] == command]
    [script] = [step["run"] for step in job["steps"] if "run" in step]
    # Stands in for the engine: it runs the program with whatever follows the image's name.
    docker = 'docker() { until [ "$1" = "$IMAGE" ]; do shift; done; shift; command weighbridge "$@"; }\n'
    return docker + script.replace("${{ matrix.arguments }}", arguments)


@pytest.mark.parametrize("script_of", [github_script, gitlab_script])
@pytest.mark.parametrize("command", ["check", "diff"])
@pytest.mark.parametrize("is_broken", [False, True])
def test_a_ci_job_fails_with_the_verdict_and_leaves_both_reports(tmp_path, script_of, command, is_broken):
    original = np.random.default_rng(1).normal(size=(32, 32)).astype(np.float32)
    converted = original.astype(np.float16)
    if is_broken:
        converted[3, 4] = np.nan
    write_tree(tmp_path, {"the original": safetensors({"w": original}), "the model": safetensors({"w": converted})})
    (tmp_path / "weighbridge").symlink_to(BINARY)
    variables = {"REFERENCE": "the original", "MODEL": "the model", "IMAGE": "image"}
    path = f"{tmp_path}:{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-e", "-c", script_of(command)], cwd=tmp_path, env={**variables, "PATH": path}, capture_output=True
    )

    assert done.returncode == int(is_broken), done.stderr
    assert done.stdout
    assert bool(ET.parse(tmp_path / "weighbridge.xml").findall(".//failure")) == is_broken
    results = json.loads((tmp_path / "weighbridge.sarif").read_text())["runs"][0]["results"]
    assert any(result["level"] == "error" for result in results) == is_broken
