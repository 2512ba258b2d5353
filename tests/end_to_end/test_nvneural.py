from xml.etree import ElementTree

import numpy as np
import pytest
from graph_helpers import Uploaded, detail, layer, network, reads, send, unet
from harness import cli_json

KERNEL = np.arange(6, dtype=np.float32).reshape(1, 1, 2, 3)
X = layer("x", "input")


def template(name, *layers):
    return f'<Template name="{name}">{"".join(layers)}</Template>'


def instance(name, of, inputs, sets=""):
    return layer(name, "template", inputs, sets, template=of)


def unit(*more):
    convolution = layer("conv", "convolution", "in", '<Parameters features="8" kernel="3x3" zero_padding="true" />')
    return network(layer("in", "input"), convolution, layer("out", "output", "conv"), *more, version="1")


INNER_SETS = '<Set layer="conv" parameter="features" value="16" /><Set layer="conv" parameter="kernel" value="5x5" />'
NET = network(
    '<Template name="unit" src="unit.nv-neural-model" />',
    template("stage", layer("in", "input"), instance("u", "unit", "in", INNER_SETS), layer("out", "output", "u")),
    X,
    instance("s", "stage", "x", '<Set scope="u" layer="conv" parameter="features" value="32" />'),
    layer("pool", "pooling", "s", '<Parameters size="2x2" />'),
    layer("y", "output", "pool"),
)
FILES = {"net.nv-neural-model": NET, "lib/unit.nv-neural-model": unit(), "s_u_conv_kernel.npy": KERNEL}


@pytest.mark.parametrize(
    "content",
    [
        unet().encode(),
        unet().replace("\n", "\r\n").encode("utf-8-sig"),
        unet().encode("utf-16"),
        unet().replace("<NetworkModel", "<!-- <Other> -->\n<NetworkModel").encode(),
    ],
    ids=["plain", "BOM and CRLF", "UTF-16", "comment"],
)
def test_a_model_is_written_back_as_the_editor_wrote_it(server, content):
    model = Uploaded(server, content)
    assert (model.report["format"], model.report["tensors"]) == ("nvneural", [])
    assert model.ask(format="xml").body.decode() == unet()


def test_what_is_not_understood_survives_writing(server):
    odd = layer(
        "n", "mine", children='<Parameters p="&lt;&amp;&gt;&quot;&#9;&#10;" /><Note a="1">hi</Note>', tint="red"
    )
    model = Uploaded(server, network(odd, "<Extra />"))
    written = model.ask(format="xml").body
    root = ElementTree.fromstring(written)
    assert (root[0].get("tint"), root[0][0].get("p"), root[0][1].text, root[1].tag) == (
        "red",
        '<&>"\t\n',
        "hi",
        "Extra",
    )
    assert b"&gt;" in written and any("Note" in warning for warning in model.graph()["warnings"])


def test_a_fused_model_reads_back_with_its_weights(server):
    written = Uploaded(server, unet()).ask(fuse=["pooling{convolution}"], format="xml").body
    again = Uploaded(server, {"u.xml": written, "enc_conv1_kernel.npy": KERNEL})
    assert again.ask(format="xml").body == written and again.nodes()["pool1"]["parameters"] == 6
    assert again.graph(fuse=["fused_convolution_pooling"])["rules"][0]["fusions"] == 0


def test_weights_belong_to_the_longest_layer_name(server):
    biased = '<Parameters apply_bias="true" />'
    layers = network(X, layer("c", "convolution", "x", biased), layer("c_1", "convolution", " c ", biased))
    files = {"w/c_kernel.NPY": KERNEL, "c_1_kernel.npy": KERNEL, "c_1_kernel.bin": bytes(4), "c_1_bias.bin": bytes(8)}
    model = Uploaded(server, {"net.xml": layers, **files, "stray.npy": KERNEL})
    shapes = [(name, tensor["shape"]) for name, tensor in model.tensors.items()]
    assert shapes == [("c_1_bias", [2])] + [(name, [1, 1, 2, 3]) for name in ("c_1_kernel", "c_kernel", "stray")]
    assert [port["name"] for port in model.nodes()["c_1"]["inputs"]] == ["input", "bias", "kernel"]
    assert [entry["parameters"] for entry in model.nodes().values()] == [0, 6, 8]
    assert model.report["missing"] == ["layer 'c' has no bias: c_bias.npy is not among the files"]
    alone = Uploaded(server, {"net.xml": layers}).report
    assert alone["complete"] and ["give the folder" in warning for warning in alone["warnings"]] == [True]
    assert "float32" in detail(send(server, {"net.xml": layers, "c_bias.bin": bytes(5)}))
    assert "same weight" in detail(send(server, {"net.xml": layers, "a/w.npy": KERNEL, "b/w.npy": KERNEL}))


def test_a_local_file_finds_its_weights_and_templates(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "unit.nv-neural-model").write_text(unit())
    (path := tmp_path / "net.nv-neural-model").write_text(NET)
    np.save(tmp_path / "s_u_conv_kernel.npy", KERNEL)
    assert cli_json("stats", path, "--include", "lib")["totals"]["parameters"] == 6


def test_templates_overrides_and_an_upgrade(server):
    model = Uploaded(server, FILES, "?include=other,lib")
    nodes = model.nodes()
    assert list(nodes) == ["x", "s_u_conv", "pool", "y"] and nodes["s_u_conv"]["weights"] == [0]
    assert nodes["s_u_conv"]["attributes"] == {"features": "32", "kernel": "5x5", "padding": "same"}
    assert model.graph()["details"]["synonyms"] == dict.fromkeys(["s", "s:out", "s_u", "s_u:out"], "s_u_conv")
    assert list(model.nodes(cut=["s_u:out"])) == ["x", "s_u_conv"]
    pool = model.nodes(fuse=["pooling{convolution[features == 32]}"])["pool"]
    assert (pool["type"], reads(pool)) == ("fused_convolution_pooling", ["x"])
    assert pool["attributes"] == {"_0_features": "32", "_0_kernel": "5x5", "_0_padding": "same", "_1_size": "2x2"}


def test_inlining_and_upgrading_can_be_turned_off(server):
    whole = Uploaded(server, FILES, "?include=lib&inline=false")
    assert [(name, entry["parameters"]) for name, entry in whole.nodes().items()] == [
        ("x", 0),
        ("s", 6),
        ("pool", 0),
        ("y", 0),
    ]
    again = Uploaded(server, {**FILES, "net.nv-neural-model": whole.ask(format="xml").body}, "?include=lib")
    assert again.nodes() == Uploaded(server, FILES, "?include=lib").nodes()
    old = unit(layer("up", "upscale", "conv"))
    assert (
        "upsample" in Uploaded(server, old).graph()["ops"]
        and b'version="2"' in Uploaded(server, old).ask(format="xml").body
    )
    kept = Uploaded(server, old, "?upgrade=false").nodes()
    assert (kept["up"]["type"], kept["conv"]["attributes"]["zero_padding"]) == ("upscale", "true")


@pytest.mark.parametrize(("query", "expected"), [("", ["x", "z", "x"]), ("?inline=false", ["t", "t:q", "t"])])
def test_ports_bind_in_name_order(server, query, expected):
    swap = template(
        "swap", layer("b", "input"), layer("a", "input"), layer("q", "output", "a"), layer("p", "output", "b")
    )
    content = network(swap, X, layer("z", "input"), instance("t", "swap", "z,x"), layer("n", "sum", "t,t:q,t:p"))
    assert reads(Uploaded(server, content, query).nodes()["n"]) == expected


def test_include_errors(server):
    files = {"net.nv-neural-model": NET, "lib/unit.nv-neural-model": unit()}
    assert "'unit.nv-neural-model', which is not found" in detail(send(server, files))
    files["lib/unit.nv-neural-model"] = unit(
        '<Template name="t" src="../net.nv-neural-model" />', instance("again", "t", "in")
    )
    chain = "net.nv-neural-model -> net.nv-neural-model#stage -> lib/unit.nv-neural-model -> net.nv-neural-model"
    assert chain in detail(send(server, files, "?include=lib&model=net.nv-neural-model"))


@pytest.mark.parametrize("source", ["/unit.xml", "../unit.xml", "C:\\unit.xml", "file:///unit.xml"])
def test_a_source_is_only_a_name_among_the_files(server, source):
    content = network(f'<Template name="t" src="{source}" />', X, instance("i", "t", "x"))
    assert "not found" in detail(send(server, {"net.xml": content, "unit.xml": unit()}, "?include=."))


PASS = template("t", layer("in", "input"), layer("n", "relu", "in"), layer("out", "output", "n"))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('<!DOCTYPE a [<!ENTITY b "c">]>' + network(X), "DOCTYPE"),
        (network(X)[:-5], "cut short"),
        (network(X) * 2, "more than one root"),
        (network('<Layer name="a" name="b" />'), "'name' twice"),
        (network(layer("a&#27;", "t")), "control character"),
        (network(X, version="3"), "version '3'"),
        (network('<Layer type="t" />'), "has no name"),
        (network('<Layer name="a" />'), "'a' has no type"),
        (network(layer("a:b", "t")), "comma or colon"),
        (network(X, X), "'x' is declared twice"),
        (network(layer("a", "t", "ghost")), "'a' reads 'ghost'"),
        (network(layer("a", "t", "b"), layer("b", "t", "a")), "cycle of layers: a -> b -> a"),
        (network(X, layer("a", "input", "x")), "cannot have inputs"),
        (network(layer("a", "output")), "exactly one input"),
        (network(X, instance("i", "t", "x")), "does not declare"),
        (network(PASS, X, instance("i", "t", "x,x")), "has 2 inputs, but its template has 1"),
        (network(PASS, instance("i", "t", "i")), "cycle of layers"),
        (network(PASS, X, instance("i", "t", "x"), layer("i_n", "t")), "named 'i_n' after inlining"),
        (
            network(PASS, X, instance("i", "t", "x", '<Set layer="in" parameter="p" value="" />')),
            "no layer of its template",
        ),
        (network(PASS, X, instance("i", "t", "x", '<Set layer="n" parameter="a b" value="" />')), "no parameter name"),
        (network(template("t", X), X, instance("i", "t", "x")), "no output"),
    ],
    ids=lambda value: "" if value.startswith("<") else value,
)
def test_faults_are_named(server, content, words):
    assert words in detail(send(server, content))


def test_files_that_include_one_another(server):
    def including(source):
        return network(f'<Template name="t" src="{source}" />', X, instance("i", "t", "x"))

    files = {"lib/a.xml": including("../b.xml"), "b.xml": including("lib/a.xml")}
    assert "b.xml -> lib/a.xml -> b.xml" in detail(send(server, files))


def test_other_xml_is_no_model(server):
    assert send(server, "<QSettings><NetworkModel /></QSettings>").status == 415


def test_a_broken_graph_hides_no_weights(server):
    model = Uploaded(server, {"net.xml": network(layer("c", "convolution", "ghost")), "c_kernel.npy": KERNEL})
    assert model.tensors["c_kernel"]["stats"]["max"] == 5 and "'ghost'" in detail(model.ask())


@pytest.mark.parametrize(("levels", "copies", "words"), [(30, "ab", "100000 layers"), (33, "a", "32 deep")])
def test_runaway_templates_are_refused(server, levels, copies, words):
    def level(depth):
        inner = [instance(name, f"t{depth + 1}", "x") for name in copies if depth + 1 < levels]
        return template(f"t{depth}", X, *inner, layer("y", "output", "x"))

    assert words in detail(send(server, network(*map(level, range(levels)), X, instance("i", "t0", "x"))), 413)
