import random
import re

import numpy as np
import pytest
from graph_helpers import Uploaded, detail, layer, members, network, reads, unet
from harness import cli, cli_json
from protobuf_models import node, onnx


@pytest.fixture(scope="module")
def net(server):
    return Uploaded(server, unet())


def fused(nodes):
    return {name: members(entry) for name, entry in nodes.items() if members(entry)}


def test_conditions_and_parameter_names(net):
    rules = ['conv_pool = pooling[operation == "max" && size == 2x2]{convolution[act.alpha == 0]}']
    nodes = net.nodes(fuse=rules)
    assert (len(nodes), list(fused(nodes))) == (26, ["pool1", "pool2", "pool3", "pool4"])
    assert (
        '\t<Layer name="pool1" type="conv_pool" edit_pos="0,3" input="enc_conv0">\n'
        '\t\t<Parameters _0_act.alpha="0.0" _0_act.type="relu" _0_apply_bias="true" _0_features="32" _0_kernel="3x3"'
        ' _0_padding="same" _0_stride="1x1" _1_operation="max" _1_size="2x2" />\n'
        '\t\t<Member name="enc_conv1" type="convolution" input="enc_conv0" />\n'
        '\t\t<Member name="pool1" type="pooling" input="enc_conv1" />\n'
        "\t</Layer>\n"
    ) in net.ask(fuse=rules, format="xml").body.decode()


@pytest.mark.parametrize(
    ("rule", "roots", "layers"),
    [
        ("convolution{pooling}", "enc_conv5a", 29),
        ("after_pool = convolution{pooling!}", "enc_conv5a enc_conv4 enc_conv3 enc_conv2", 30),
        ("convolution{convolution}", "dec_conv0 dec_conv2b dec_conv3b dec_conv4b enc_conv5b enc_conv1", 24),
        ("concatenation{upsample}", "", 30),
        ("concatenation{?:0~, pooling!}", "conca2 conca3 concat", 30),
        ("concatenation{(upsample, pooling! | input!):1~2}", "conca1 conca2 conca3 concat", 26),
        ("concatenation{? | upsample, ?}", "conca1 conca2 conca3 concat", 30),
        ("concatenation{(upsample{convolution}, ?)!}", "conca1 conca2 conca3 concat", 30),
        ("convolution{input}", "", 30),
        ("output{convolution}", "", 30),
    ],
)
def test_second_consumers_overlaps_ranges_and_groups(net, rule, roots, layers):
    nodes = net.nodes(fuse=[rule])
    assert (set(fused(nodes)), len(nodes)) == (set(roots.split()), layers)


def test_members_and_inputs_are_in_order(net):
    nodes = net.nodes(fuse=["up_conv = convolution[features >= 96 || kernel < 3x3]{concatenation{upsample, ?:1~}}"])
    assert fused(nodes) == {
        "dec_conv3a": ["upsample3", "conca3", "dec_conv3a"],
        "dec_conv4a": ["upsample4", "concat", "dec_conv4a"],
    }
    assert [reads(nodes[name]) for name in fused(nodes)] == [["enc_conv5b", "pool3"], ["dec_conv4b", "pool2"]]
    assert net.nodes(fuse=["convolution{pooling}"])["enc_conv5a"]["type"] == "fused_pooling_convolution"


@pytest.mark.parametrize(
    ("rule", "result", "number"),
    [
        ("fp16|nhwc|pooling{convolution}", "Success", 4),
        ("fp16|pooling{convolution}", "Success", 4),
        ("nhwc|p = pooling; // fine", "Success", 4),
        ("|pooling", "Success", 4),
        ("|nchw|pooling{convolution}", "OutOfScope", 0),
        ("fp32|nhwc|pooling{convolution}", "OutOfScope", 0),
        ("softmax{convolution}", "Success", 0),
        ("pooling[operation == max]{convolution}", "Success", 0),
        ("fp32|pooling{convolution", "Failure", 24),
        ("pooling[size != 2x2]", "Failure", 13),
        ("concatenation{?:3~2}", "Failure", 15),
        ("a{?:-1}", "Failure", 3),
        ("a{?:0}", "Failure", 3),
        ("a{(?:0~):2}", "Failure", 8),
        ('a[b == "c]', "Failure", 7),
        ("a; b", "Failure", 3),
        ("", "Failure", 0),
        pytest.param("a{" * 65 + "b" + "}" * 65, "Failure", 129, id="deep"),
        pytest.param("a" * 65537, "Failure", 65536, id="long"),
    ],
)
def test_results(net, rule, result, number):
    (outcome,) = net.graph(fuse=[rule], dtype="fp16", layout="nhwc")["rules"]
    assert (outcome["result"], outcome["offset" if result == "Failure" else "fusions"]) == (result, number)


def test_a_cut_layer_is_an_output_and_stays(net):
    cut = ["pool2", "enc_conv1"]
    assert list(net.nodes(cut=cut)) == ["input", "enc_conv0", "enc_conv1", "pool1", "enc_conv2", "pool2"]
    answer = net.graph(cut=cut, fuse=["pooling{convolution}"])
    assert [value["name"] for value in answer["graphs"][0]["outputs"]] == cut and answer["ops"]["convolution"] == 16
    assert fused(net.nodes(cut=cut, fuse=["pooling{convolution}"])) == {"pool2": ["enc_conv2", "pool2"]}


def test_constants_are_hidden_and_the_order_of_rules_matters(server):
    chain = [
        node("CONV2D", ["x", "w"], ["c1"], stride=[1, 1]),
        node("RESCALE", ["c1", "w", ""], ["r1"], per_channel="true"),
        node("CLAMP", ["r1"], ["a1"], min_val=-128, max_val=127),
        node("DEPTHWISE_CONV2D", ["a1", "w"], ["c2"], stride=[2, 2]),
        node("RESCALE", ["c2", "w"], ["r2"], per_channel="true"),
    ]
    model = Uploaded(server, onnx(chain, {"w": np.ones(3, np.float32)}, outputs=["r2"]))
    rules = [
        "qconv_act = CLAMP[min_val >= -128]{RESCALE{CONV2D[stride == 1x1] | DEPTHWISE_CONV2D}}",
        "qconv = RESCALE{CONV2D | DEPTHWISE_CONV2D}",
    ]
    nodes = model.nodes(fuse=rules)
    assert fused(nodes) == {"a1": ["c1", "r1", "a1"], "r2": ["c2", "r2"]}
    assert nodes["a1"]["attributes"] == {
        "_0_stride": [1, 1],
        "_1_per_channel": "true",
        "_2_min_val": -128,
        "_2_max_val": 127,
    }
    assert (reads(nodes["a1"]), nodes["a1"]["weights"]) == (["x"], [0])
    assert fused(model.nodes(fuse=rules[::-1])) == {"r1": ["c1", "r1"], "r2": ["c2", "r2"]}


def test_custom_and_fused_layers_are_not_absorbed(net):
    nodes = net.nodes(fuse=["pooling{convolution}"], custom=["convolution"])
    assert not fused(nodes) and nodes["enc_conv0"]["category"] == "Custom"
    rules = ["p = pooling", "convolution{p}", "convolution{p!}"]
    assert [outcome["fusions"] for outcome in net.graph(fuse=rules)["rules"]] == [4, 0, 4]


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("gone <> 1", False),
        ("zero == 0 && zero == -0e3", True),
        ('zero == "0"', False),
        ('word < "z"', False),
        ('word <> 1 && word == "max"', True),
        ("size <= 2x3 && size > 1x2 && size <> 2", True),
        ("size < 3x3", False),
        ("big > 9007199254740992", True),
        ('act.type == "none"', True),
        ("1 == 1 || 1 == 2 && 1 == 2", True),
        ("(1 == 1 || 1 == 2) && 1 == 2", False),
    ],
)
def test_comparisons(server, condition, holds):
    parameters = '<Parameters zero="0.0" word="max" size="2x3" big="9007199254740993" />'
    model = Uploaded(server, network(layer("n", "t", children=parameters)))
    assert model.graph(fuse=[f"t[{condition}]"])["rules"][0]["fusions"] == holds


def random_items(generator, depth):
    """Inputs of a rule, and the regular expression that says the same. They never match nothing."""
    rules, expressions = [], []
    for position in range(generator.randint(1, 3)):
        options = []
        for _ in range(generator.randint(1, 2)):
            group = random_items(generator, depth - 1) if depth and generator.random() < 0.3 else None
            letter = generator.choice("ab?")
            options.append((f"({group[0]})", f"(?:{group[1]})") if group else (letter, letter.replace("?", ".")))
        low = generator.randint(1 if position == 0 else 0, 2)
        high = generator.choice(["", max(low, 1), low + 1])
        rules.append("|".join(rule for rule, _ in options) + f":{low}~{high}")
        expressions.append("(?:" + "|".join(expression for _, expression in options) + f"){{{low},{high}}}")
    return ",".join(rules), "".join(expressions)


def test_inputs_match_as_regular_expressions_do(server):
    generator = random.Random(5)
    words = sorted({"".join(generator.choices("ab", k=generator.randint(1, 7))) for _ in range(40)})
    roots = [layer(f"n{word}", "root", ",".join(word)) for word in words]
    model = Uploaded(server, network(layer("a", "a"), layer("b", "b"), *roots))
    for _ in range(60):
        items, expression = random_items(generator, 2)
        expected = {f"n{word}" for word in words if re.fullmatch(expression, word)}
        assert set(fused(model.nodes(fuse=[f"root{{({items})!}}"]))) == expected, items


def test_runaway_rules_are_stopped_and_ambiguous_ones_are_not(server):
    model = Uploaded(server, network(layer("a", "a"), layer("n", "root", ",".join("a" * 200))))
    assert model.graph(fuse=["root{((?:1~):1~):1~, b}"])["rules"][0]["fusions"] == 0
    assert "1024 rules" in detail(model.ask(fuse=["a"] * 1025), 413)
    wordy = Uploaded(server, network(layer("n", "t", children=f'<Parameters p="{"x" * 200_000}" />')))
    assert "10000000 matching steps" in detail(wordy.ask(fuse=["t[" + "&&".join(["p==p"] * 500) + "]"]), 413)


def test_the_syntax_tree(net):
    def outline(tree):
        return [tree["kind"], tree["literal"] + "!" * tree["flag"], *map(outline, tree["children"])]

    (outcome,) = net.graph(fuse=["fp32|f = a[b.c < 2x2]{d! | ?:1~}"], tree=True)["rules"]
    condition = ["COMP", "<", ["PARAMETER", "b.c"], ["CONSTANT", "2x2"]]
    inputs = ["INPUTS", "", ["RANGE", "1~", ["SELECTION", "", ["LAYER", "d!"], ["ANY", "?"]]]]
    assert outline(outcome["tree"]) == ["RULE", "f", ["LAYER", "a", condition, inputs]]
    assert outcome["scope"] == {"dtype": "fp32", "layout": None}


RULES = """// One rule a line, or several lines a rule.
pair = pooling{
  convolution  // its only input
}
upsample; fp16|concatenation
broken{convolution
|nchw|ignored
last = convolution[features != 3]
"""


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_a_rules_file_reads_the_same_with_a_mark_and_other_line_ends(tmp_path, line_end):
    (model := tmp_path / "u.xml").write_text(unet())
    (plain := tmp_path / "plain").write_text(RULES)
    (windows := tmp_path / "windows").write_bytes(RULES.replace("\n", line_end).encode("utf-8-sig"))
    rules = cli_json("graph", model, "--fuse", plain, status=1)["rules"]
    assert [rule["result"] for rule in rules] == ["Success", "Success", "OutOfScope", "Failure", "Failure"]
    assert (rules[0]["fusions"], rules[4]["line"], rules[4]["column"]) == (4, 8, 29)
    assert cli_json("graph", model, "--fuse", windows, status=1)["rules"] == rules
    assert b"rule 4 fails at line 7" in cli("graph", model, "--fuse", plain, "--format", "dot", status=2).stderr
