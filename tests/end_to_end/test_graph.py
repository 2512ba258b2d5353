import json
import resource
import subprocess

import numpy as np
import pytest
from graph_helpers import Uploaded, detail, members, reads
from harness import BINARY, cli, cli_json, safetensors
from protobuf_models import graph, message, node, onnx, value_info

WEIGHTS = {"q": np.ones((2, 3), np.int8), "s": np.ones((), np.float32), "b": np.ones(2, np.float32)}
NODES = [
    node("DequantizeLinear", ["q", "s"], ["w"]),
    node("Conv", ["x", "w", "b"], ["c"], "conv", strides=[2, 1], auto_pad="VALID"),
    node("Concat", ["c", "x", "c"], ["j"], axis=-1),
    node("Clip", ["j", "", "x"], ["k"]),
    node("Cast", ["k"], ["h"], to=10),
    node("Mine", ["h"], ["y"], domain="example", gain=0.5),
]
MODEL = onnx(NODES, WEIGHTS, inputs=[value_info("x", ("batch", 3)), "b"], outputs=["y"])


def ports(entry):
    return {port["name"]: [value["name"] for value in port["values"]] for port in entry["inputs"]}


def test_nodes_have_ports_attributes_and_weights(server):
    model = Uploaded(server, MODEL)
    answer, nodes = server.get(f"{model.path}/graph").json, model.nodes()
    assert answer == model.graph() and answer["ops"]["Conv"] == 1 and len(answer["ops"]) == 6
    (source,) = answer["graphs"][0]["inputs"]
    assert (source["dtype"], source["shape"], source["details"]) == ("float32", [-1, 3], {"dimensions": ["batch", 3]})
    assert ports(nodes["conv"]) == {"X": ["x"], "W": ["w"], "B": ["b"]}
    assert ports(nodes["j"]) == {"inputs": ["c", "x", "c"]}
    assert ports(nodes["k"]) == {"input": ["j"], "min": [], "max": ["x"]}
    assert nodes["conv"]["attributes"] == {"strides": [2, 1], "auto_pad": "VALID"}
    assert nodes["h"]["attributes"] == {"to": "float16"}
    assert [nodes[name]["category"] for name in ("w", "conv", "y")] == ["Quantization", "Layer", "Custom"]
    assert nodes["j"]["inputs"][0]["values"][0]["producer"] == nodes["conv"]["index"]
    assert (nodes["conv"]["weights"], nodes["conv"]["parameters"], nodes["w"]["parameters"]) == ([3, 2], 8, 0)


@pytest.mark.parametrize(("opset", "second"), [(10, "scales"), (11, "roi")])
def test_ports_follow_the_opset(server, opset, second):
    nodes = Uploaded(server, onnx([node("Resize", ["x", "x"], ["y"])], opset=opset)).nodes()
    assert list(ports(nodes["y"])) == ["X", second]


def test_branches_keep_what_they_read_from_outside(server):
    body = {6: graph([node("Neg", ["r"], ["n"])], inputs=[], outputs=["n"], name="then")}
    nodes = [node("Relu", ["x"], ["r"]), node("Abs", ["r"], ["a"]), node("If", ["x"], ["y"], then_branch=body)]
    model = Uploaded(server, onnx(nodes, outputs=["y", "a"]))
    assert model.nodes()["y"]["branches"] == [{"name": "then_branch", "graph": 1}]
    assert model.graph(fuse=["Abs{Relu}", "Neg"])["ops_after"] == {"Relu": 1, "Abs": 1, "If": 1, "fused_Neg": 1}
    assert list(model.nodes(cut=["y"])) == ["r", "y"]
    assert len(model.graph(cut=["a"])["graphs"]) == 1
    assert "'ghost'" in detail(model.ask(cut=["ghost"]), 400)


@pytest.mark.parametrize(
    ("nodes", "functions", "words"),
    [
        ([node("Relu", ["z"], ["y"]), node("Abs", ["y"], ["z"])], None, "cycle of nodes: y -> z -> y"),
        ([node("Relu", ["ghost"], ["y"])], None, "'y' reads 'ghost'"),
        ([node("Relu", ["x"], ["y"])] * 2, None, "'y' is declared twice"),
        ([b"\x0a\x7f"], None, "an ONNX node is cut short"),
        ([node("f", [], [])], message({1: "f", 7: node("f", [], [])}), "cycle of branches: f -> f"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_graph_is_an_error_that_hides_no_weights(server, nodes, functions, words):
    model = Uploaded(server, onnx(nodes, WEIGHTS, functions=functions))
    assert model.tensors["b"]["stats"]["mean"] == 1 and words in detail(model.ask())


def test_a_format_without_a_graph_says_so(server):
    model = Uploaded(server, safetensors(WEIGHTS))
    answer = model.graph(fuse=["a"])
    assert (answer["ops"], answer["graphs"]) == ({}, []) and "safetensors" in answer["note"]
    assert "only an NvNeural model" in detail(model.ask(format="xml"), 400)


def test_the_command_lists_and_draws(tmp_path):
    (path := tmp_path / "m.onnx").write_bytes(MODEL)
    rows = [line.split() for line in cli("graph", path).stdout.decode().splitlines()]
    assert ["Conv", "1", "8"] in rows and ["conv", "Conv", "x,", "w", "8"] in rows
    assert cli_json("graph", path, "--cut", "conv")["ops_after"] == {"DequantizeLinear": 1, "Conv": 1}
    dot = cli("graph", path, "--format", "dot").stdout.decode()
    assert (
        dot.startswith("digraph") and dot.count("n0_1 -> n0_2") == 2 and 'v0_9 -> n0_1 [label="float32[?, 3]"]' in dot
    )


def test_names_stay_text(tmp_path):
    (path := tmp_path / "m.onnx").write_bytes(onnx([node("Relu", ["x"], ["y"], 'a"];\x1b[2J\n\\N&lt;')]))
    assert b"\x1b" not in cli("graph", path).stdout
    (line,) = [line for line in cli("graph", path, "--format", "dot").stdout.decode().splitlines() if "Relu" in line]
    assert r"a\"];" in line and r"\\N&amp;lt;" in line and "\x1b" not in line


def test_a_long_chain_and_a_wide_node_fit_a_small_stack(tmp_path):
    count = 200_000
    chain = [node("Relu", [f"{i:06}"], [f"{i + 1:06}"]) for i in range(count)]
    wide = node("Sum", [f"{count}"] * 20_000, ["y"])
    (path := tmp_path / "chain.onnx").write_bytes(onnx([*chain, wide], inputs=["000000"], outputs=["y"]))
    (rules := tmp_path / "rules").write_text("pair = Relu{Relu}\nwide = Sum{?:0~, ?:0~, pair!}")

    def shrink_stack():
        resource.setrlimit(resource.RLIMIT_STACK, (512 << 10, 512 << 10))

    command = [BINARY, "graph", path, "--fuse", rules, "--cut", "y", "--json"]
    answer = json.loads(subprocess.run(command, capture_output=True, check=True, preexec_fn=shrink_stack).stdout)
    assert (answer["ops"], answer["ops_after"]) == ({"Relu": count, "Sum": 1}, {"pair": count // 2, "wide": 1})
    first = answer["graphs"][0]["nodes"][0]
    assert (members(first), reads(first)) == (["000001", "000002"], ["000000"])


def test_constant_nodes_are_counted_and_not_listed(tmp_path):
    nodes = [node("Constant", [], ["c"], "bound", value_float=1.0), node("Clip", ["x", "c"], ["y"], "clip")]
    (path := tmp_path / "m.onnx").write_bytes(onnx(nodes))
    words = cli("graph", path).stdout.decode().split()
    assert words.count("Constant") == 1 and "clip" in words and "bound" not in words
