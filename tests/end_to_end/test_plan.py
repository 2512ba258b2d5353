import itertools

import numpy as np
import pytest
from harness import ROOT, cli, cli_json, safetensors

SCHEMES = ["int2:group=16", "int4:group=32", "uint5:axis=0", "int8", "float16"]


def random_model(seed, tensors=6):
    random = np.random.default_rng(seed)
    return {
        f"w{i}": (random.standard_t(4, random.integers(4, 70, 2)) * 10 ** random.uniform(-2, 0)).astype(np.float32)
        for i in range(tensors)
    }


def plan(server, model, **body):
    reply = server.request("POST", model + "/plan", body)
    assert reply.status == 200, reply.body
    return reply.json


@pytest.mark.parametrize("objective", ["model", "tensors"])
@pytest.mark.parametrize("seed", range(3))
def test_the_plan_is_the_best_of_all_choices(server, seed, objective):
    tensors = random_model(seed)
    model = server.store(safetensors(tensors))
    results = server.request("POST", model + "/quantize", {"schemes": SCHEMES}).json["results"]
    size, rmse = (np.array([[row[key] for row in r["tensors"]] for r in results]) for key in ("bytes", "rmse"))
    counts = np.array([tensor.size for tensor in tensors.values()])
    power = np.array([np.mean(tensor.astype(float) ** 2) for tensor in tensors.values()])
    cost = rmse**2 * counts / (power @ counts if objective == "model" else power * counts.sum())
    choices = np.array(list(itertools.product(range(len(SCHEMES)), repeat=len(tensors))))
    sizes, costs = (table[choices, range(len(tensors))].sum(axis=1) for table in (size, cost))

    for most in np.linspace(sizes.min(), sizes.max(), 9).astype(int).tolist():
        answer = plan(server, model, schemes=SCHEMES, objective=objective, max_bytes=most)
        assert answer["bytes"] == sum(row["bytes"] for row in answer["tensors"]) <= most
        assert answer["relative_error"] ** 2 == pytest.approx(costs[sizes <= most].min(), rel=1e-5)
    for least in (10, 20, 30, 45):
        answer = plan(server, model, schemes=SCHEMES, objective=objective, min_sqnr_db=least)
        assert answer["bytes"] == sizes[costs <= 10 ** (-least / 10)].min()
    frontier = answer["frontier"]
    assert (frontier[0]["bytes"], frontier[-1]["bytes"]) == (sizes.min(), sizes[costs.argmin()])
    for point in frontier:
        assert point["relative_error"] ** 2 == pytest.approx(costs[sizes <= point["bytes"]].min(), rel=1e-5)


def test_many_tensors_beat_every_single_scheme_and_the_frontier(server):
    model = server.store(safetensors(random_model(9, 400)))
    answer = plan(server, model, bits_per_value=5)
    schemes = [share["scheme"] for share in answer["schemes"]]
    singles = server.request("POST", model + "/quantize", {"schemes": schemes}).json["results"]
    best = max((single for single in singles if single["bits_per_value"] <= 5), key=lambda single: single["sqnr_db"])
    assert answer["best_single"]["scheme"] == best["scheme"]
    assert 4.99 < answer["bits_per_value"] <= 5 and answer["sqnr_db"] > best["sqnr_db"]
    assert 50 < len(answer["frontier"]) <= 202
    assert all(p["sqnr_db"] <= answer["sqnr_db"] + 1e-6 for p in answer["frontier"] if p["bits_per_value"] <= 5)


def test_an_overflow_is_not_taken_for_a_small_error(server):
    tensors = {"large": np.float32([1e6, 1.001, 2.002, 3.003]), "floor": np.float32([-np.inf] + [1] * 63)}
    answer = plan(server, server.store(safetensors(tensors)), schemes=["int8", "float16", "bfloat16"], max_bytes=999)
    assert answer["nonfinite_changed"] == 0 and answer["best_single"]["scheme"] == "bfloat16"


def test_the_default_plan_spares_a_gain_of_small_values(server):
    random = np.random.default_rng(3)
    tensors = {"matrix": random.standard_normal((128, 128)), "gain": random.standard_normal(128) / 100}
    answer = plan(server, server.store(safetensors(tensors)), bits_per_value=4.7)
    assert answer["tensors"][1]["bits_per_value"] >= 8


def test_a_model_without_weights(server):
    answer = plan(server, server.store(safetensors({"steps": np.int64([1])})), bits_per_value=4)
    assert (answer["bytes"], answer["tensors"]) == (0, [])


@pytest.mark.parametrize(
    "body, words",
    [
        ({}, "exactly one budget"),
        ({"max_bytes": 1, "bits_per_value": 4}, "exactly one budget"),
        ({"bits_per_value": -1}, "negative"),
        ({"bits_per_value": 1}, "the smallest with these schemes takes"),
        ({"min_sqnr_db": 200}, "the best with these schemes has"),
    ],
)
def test_a_budget_out_of_reach_is_refused(server, body, words):
    reply = server.request("POST", server.store(safetensors(random_model(0))) + "/plan", body)
    assert reply.status == 400 and words in reply.json["detail"]


def test_the_command_says_that_error_is_not_accuracy(tmp_path):
    (tmp_path / "model").write_bytes(safetensors(random_model(0)))
    assert b"Weight error is not accuracy" in cli("plan", tmp_path / "model", "--bits", 6).stdout


@pytest.mark.parametrize(
    ("size", "expected"), [("20KB", 20_000), ("20KiB", 20_480), ("0.02 mb", 20_000), ("2e4", 20_000)]
)
def test_the_command_takes_a_size_with_a_unit(size, expected):
    model = ROOT / "samples" / "sample.tflite"
    answer = cli_json("plan", model, "--bytes", size)
    assert answer == cli_json("plan", model, "--bytes", expected)
    assert answer["bytes"] <= expected
