#!/usr/bin/python3
"""Kills the server at random moments during concurrent uploads and deletes, and checks the store after each restart."""

import argparse
import http.client
import random
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "end_to_end"))

from harness import Server
from serving import assert_holds, files_under, listed, model, sha256, unfinished_files, upload_files, weights

CLIENTS = 4
COUNTS = [16, 1000, 100_000, 1_500_000]
KEPT = 12  # Models carried from one round into the next.


class Ledger:
    def __init__(self):
        self.offered = {}  # Id to (seed, count), of everything that the server may have.
        self.acknowledged = set()
        self.deleted = set()
        self.uploads = 0


def keep_uploading(server, ledger, chance):
    """Until the server is gone."""
    try:
        while True:
            recipe = chance.getrandbits(48), chance.choice(COUNTS)
            content = model(*recipe)
            model_id = sha256(content)
            ledger.offered[model_id] = recipe
            reply = server.upload(content) if chance.random() < 0.7 else upload_files(server, {"m": content})
            assert (reply.status, reply.json["id"]) == (201, model_id), reply.body
            ledger.uploads += 1
            if chance.random() < 0.3:
                assert server.request("DELETE", f"/v1/models/{model_id}").status == 204
                ledger.deleted.add(model_id)
            else:
                ledger.acknowledged.add(model_id)
    except (OSError, http.client.HTTPException):
        return


def verify(server, ledger):
    present = {entry["id"] for entry in listed(server)}
    assert ledger.acknowledged <= present, f"lost: {ledger.acknowledged - present}"
    assert not present & ledger.deleted, "a deleted model came back"
    for model_id in present:
        assert_holds(server, f"/v1/models/{model_id}", weights(*ledger.offered[model_id]))
    assert not unfinished_files(server.data_dir)
    assert len(list((server.data_dir / "tmp").iterdir())) == 1
    assert set(files_under(server.data_dir / "blobs")) == present
    assert {entry.name for entry in (server.data_dir / "cache").iterdir()} <= present
    for model_id in sorted(present)[KEPT:]:
        assert server.request("DELETE", f"/v1/models/{model_id}").status == 204
        ledger.acknowledged.discard(model_id)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kills", type=int, nargs="?", default=200)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    chance, ledger = random.Random(arguments.seed), Ledger()
    with tempfile.TemporaryDirectory() as data_dir, ThreadPoolExecutor(CLIENTS) as pool:
        for _ in range(arguments.kills):
            with Server(data_dir) as server:
                verify(server, ledger)
                clients = [
                    pool.submit(keep_uploading, server, ledger, random.Random(chance.random())) for _ in range(CLIENTS)
                ]
                time.sleep(chance.uniform(0, 0.2))
            for client in clients:
                client.result()
        with Server(data_dir) as server:
            verify(server, ledger)
    print(f"{arguments.kills} kills, {ledger.uploads} acknowledged uploads: none lost, no debris")


if __name__ == "__main__":
    main()
