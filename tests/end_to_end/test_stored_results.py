"""Nothing is computed twice: once a result is known, it no longer depends on the weights."""

import pytest
from harness import Server, safetensors
from serving import weights

WHOLE = "/report?distribution=true"
COUNT = 300


def many(seed):
    return safetensors({f"w{index}": weights(seed + index) for index in range(COUNT)})


def swap_weights(data_dir, path):
    """Whatever reads the blob from now on gives other numbers."""
    with (data_dir / "blobs" / path.rsplit("/", 1)[1]).open("r+b") as blob:
        blob.write(many(1000))


@pytest.fixture
def expected(server):
    return server.get(server.store(many(0)) + WHOLE).json


def test_one_tensor_after_the_whole_report(tmp_path, expected):
    with Server(tmp_path) as first:
        path = first.store(many(0))
        first.get(path + WHOLE)
    swap_weights(tmp_path, path)
    with Server(tmp_path) as second:
        for index in (COUNT - 1, 0, 128):
            assert second.get(f"{path}/tensors/{index}").json == expected["tensors"][index]
        assert second.get(path + WHOLE).json == expected


def test_the_whole_report_after_each_tensor_from_two_replicas(tmp_path, expected):
    with Server(tmp_path) as even, Server(tmp_path) as odd:
        path = even.store(many(0))
        for index in range(COUNT):
            assert (even, odd)[index % 2].get(f"{path}/tensors/{index}").status == 200
        swap_weights(tmp_path, path)
        assert even.get(path + WHOLE).json == expected
    with Server(tmp_path) as restarted:
        assert restarted.get(path + WHOLE).json == expected
