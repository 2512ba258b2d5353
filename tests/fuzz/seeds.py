"""A pytest plugin that keeps what the end-to-end tests give the program, in $WEIGHBRIDGE_SEEDS, as fuzzing seeds."""

import contextlib
import hashlib
import io
import itertools
import json
import os
import tarfile
import zipfile
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import harness

LARGEST = 16384
TARGET_OF_PARAMETER = {"slice": "slice", "schemes": "scheme", "fuse": "rules"}
real_request, real_cli = harness.Server.request, harness.cli


def keep(kind, content):
    if len(content) <= LARGEST:
        folder = Path(os.environ["WEIGHBRIDGE_SEEDS"], kind)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / hashlib.sha1(content).hexdigest()).write_bytes(content)


def keep_files(files):
    """In the form that split_files reads, in model_targets.cpp."""
    keep("models", b"".join(b"\n--file %s\n%s" % (os.fsencode(name), content) for name, content in files))


def keep_model(content):
    keep("catalogue" if b"<tosa" in content[:200] else "models", content)
    if len(content) > 4 * LARGEST:
        return
    with contextlib.suppress(tarfile.TarError), tarfile.open(fileobj=io.BytesIO(content), mode="r:") as archive:
        keep_files((member.name, archive.extractfile(member).read()) for member in archive if member.isreg())
    with contextlib.suppress(Exception), zipfile.ZipFile(io.BytesIO(content)) as archive:  # Some are damaged.
        keep_files((member.filename, archive.open(member).read(LARGEST)) for member in archive.infolist())


def request(server, method, path, body=None, headers=None):
    parameters = {**parse_qs(urlsplit(path).query), **(body if isinstance(body, dict) else {})}
    for name, target in TARGET_OF_PARAMETER.items():
        given = parameters.get(name, [])
        for text in given if isinstance(given, list) else [given]:
            keep(target, str(text).encode(errors="replace"))
    content_type = (headers or {}).get("Content-Type", "")
    if isinstance(body, dict) and "/check" in path:
        keep("policy", json.dumps(body).encode())
    elif isinstance(body, bytes) and content_type.startswith("multipart/"):
        keep("multipart", f"{content_type}\n".encode() + body)
    elif isinstance(body, bytes):
        keep_model(body)
    return real_request(server, method, path, body, headers)


def is_small_file(path):
    return os.path.isfile(path) and path.stat().st_size <= LARGEST


def cli(*arguments, **options):
    for option, value in itertools.pairwise(arguments):
        if option in ("--slice", "--scheme"):
            keep(option[2:], os.fsencode(value))
    for path in (argument for argument in arguments if isinstance(argument, Path)):
        if is_small_file(path):
            keep_model(path.read_bytes())
        elif os.path.isdir(path):
            keep_files((file.relative_to(path), file.read_bytes()) for file in path.rglob("*") if is_small_file(file))
    if options.get("stdin"):
        keep_model(options["stdin"])
    return real_cli(*arguments, **options)


harness.Server.request, harness.cli = request, cli
