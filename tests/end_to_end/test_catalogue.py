"""The operator catalogue, and the command that makes one from the TOSA specification's XML."""

import pytest
from harness import cli, cli_json

# The specification's structure, with descriptions of our own.
SPECIFICATION = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE tosa SYSTEM "tosa.dtd">
<tosa>
  <version major="1" minor="0" patch="2" draft="false"/>
  <profiles><profile profile="Integer" name="PRO-INT" description="Whole numbers"/>
    <profile name="PRO-FP">Fractions</profile></profiles>
  <profile_extensions><profile_extension name="EXT-VARIABLE" description="State"/></profile_extensions>
  <operators><operatorgroup name="data-layout"><operator>
    <name>CONCAT</name>
    <arguments>
      <argument category="input" name="input1" type="tensor_list_t" shape="shapes1" tensor-element-type="in_out_t">
        <description>What is
          joined</description><rank min="1" max="MAX_RANK"/>
      </argument>
      <argument category="input(MT)|attribute(BI,MI)" name="axis" type="i32_t" shape="-" tensor-element-type="-"/>
      <argument category="output" name="output" type="tensor_t" shape="shape" tensor-element-type="in_out_t">
        <rank min="1" max="MAX_RANK"/>
      </argument>
    </arguments>
    <types><type name="in_out_t"/></types>
    <typesupport mode="a" in_out_t="i8_t"><op_profile name="PRO-INT" and_name="EXT-VARIABLE"/></typesupport>
    <typesupport mode="b" in_out_t="bool_t"/>
  </operator></operatorgroup></operators>
</tosa>
"""


def names(arguments):
    return [argument["name"] for argument in arguments]


def operator(server, query):
    (found,) = server.get(f"/v1/operators/{query}").json["operators"]
    return found


@pytest.mark.parametrize(
    ("query", "count"), [("tosa", 75), ("tosa?version=0.80.1", 74), ("tflite", 210), ("circle", 218)]
)
def test_every_operator_is_listed(server, query, count):
    assert len(server.get(f"/v1/operators/{query}").json["operators"]) == count


def test_zero_points_became_inputs_in_tosa_1(server):
    old, new = (operator(server, f"tosa?version={version}&name=conv2d") for version in ("0.80", "1.0"))
    assert names(old["inputs"]) == ["input", "weight", "bias"]
    assert "weight_zp" in names(old["attributes"])
    assert names(new["inputs"]) == ["input", "weight", "bias", "input_zp", "weight_zp"]
    assert new["category"] == "Layer"
    narrow = {"in_t": "i8_t", "weight_t": "i4_t", "out_t": "i32_t", "acc_t": "i32_t"}
    assert {"profiles": ["EXT-INT4"], "types": narrow} in new["supported_types"]


def test_tflite_options_have_defaults_and_choices(server):
    options = {option["name"]: option for option in operator(server, "tflite?name=CONV_2D")["attributes"]}
    assert options["padding"] == {"name": "padding", "type": "Padding", "default": "SAME", "choices": ["SAME", "VALID"]}
    assert options["dilation_w_factor"]["default"] == 1


@pytest.mark.parametrize(
    ("query", "status", "hint"),
    [("gguf", 404, "tosa, tflite or circle"), ("tosa?version=2", 400, "1.0 or 0.80"), ("tosa?name=GELU", 404, "GELU")],
)
def test_refusals_say_what_there_is(server, query, status, hint):
    reply = server.get(f"/v1/operators/{query}")
    assert reply.status == status
    assert hint in reply.json["detail"]


def test_the_command_prints_the_same(server):
    assert cli_json("operators", "tosa", "--version", "0.80") == server.get("/v1/operators/tosa?version=0.80").json
    assert b"EXT-INT16" in cli("operators", "tosa", "--name", "RESCALE").stdout


@pytest.mark.parametrize("xml", [SPECIFICATION, "\ufeff" + SPECIFICATION.replace("\n", "\r\n")], ids=["plain", "bom"])
def test_a_specification_adds_descriptions_to_the_same_facts(xml):
    catalogue = cli_json("tosa-catalogue", "-", stdin=xml.encode())
    (converted,) = catalogue["operators"]
    assert catalogue["version"] == "1.0"
    assert [profile["description"] for profile in catalogue["profiles"]] == ["Whole numbers", "Fractions", "State"]
    assert converted["inputs"][0].pop("description") == "What is joined"
    assert [row["profiles"] for row in converted.pop("supported_types")] == [
        ["PRO-INT+EXT-VARIABLE"],
        ["PRO-INT", "PRO-FP"],
    ]
    (shipped,) = cli_json("operators", "tosa", "--name", "CONCAT")["operators"]
    del shipped["supported_types"]
    assert converted == shipped


@pytest.mark.parametrize(
    ("xml", "hint"),
    [("<tosa>", b"well-formed"), ("<html/>", b"no <tosa>"), (SPECIFICATION.replace("CONCAT", ""), b"no name")],
    ids=["cut", "other", "unnamed"],
)
def test_other_xml_is_refused(xml, hint):
    assert hint in cli("tosa-catalogue", "-", stdin=xml.encode(), status=2).stderr
