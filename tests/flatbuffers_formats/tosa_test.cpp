#include "decoders/tosa/tosa.h"

#include <gmock/gmock.h>

#include "decoders/tosa/constant_writer.h"
#include "tests/fixtures/flatbuffers_writer.h"

namespace weighbridge::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr const char* kV0_80 = "_major: 0, _minor: 80, _patch: 1, _draft: false";
constexpr const char* kV0_90 = "_major: 0, _minor: 90";
constexpr const char* kV1_0 = "_major: 1, _minor: 0, _patch: 0";
constexpr const char* kV1_1 = "_major: 1, _minor: 1, _patch: 0";

std::string model_json(const std::string& version, const std::string& block, const std::string& more_regions = "") {
  return "{version: {" + version + "}, regions: [" + more_regions + "{name: 'main', blocks: [{name: 'main', " + block +
         "}]}]}";
}

std::string constant(const std::string& type, int count, const std::string& data, const std::string& more = "") {
  return "tensors: [{name: 'w', type: " + type + ", shape: [" + std::to_string(count) + "], data: " + byte_list(data) +
         ", " + more + "}]";
}

Model read(const std::string& file) { return decode(tosa_format(), {{"model", file}}); }
std::vector<double> values(const std::string& file) { return values_of(tensor_named(read(file), "w")); }

std::string refusal(const std::string& file) {
  const Error error = error_of([&] { read(file); });
  EXPECT_EQ(error.failure(), Failure::Damaged) << error.what();
  return error.what();
}

TEST(TosaWeights, WidthsFollowTheVersion) {
  const std::string data = bytes_of<std::uint16_t>({0, 0x3F80, 0, 0x4000});
  EXPECT_THAT(values(tosa_v0_file(model_json(kV0_80, constant("BF16", 2, data)))), ElementsAre(1, 2));
  EXPECT_THAT(values(tosa_v1_file(model_json(kV1_0, constant("BF16", 2, data)))), ElementsAre(0, 1));
  const std::string shape = constant("SHAPE", 1, bytes_of<std::int64_t>({(std::int64_t{1} << 48) + 5}));
  EXPECT_THAT(values(tosa_v0_file(model_json(kV0_80, shape))), ElementsAre(5));
  EXPECT_THAT(values(tosa_v0_file(model_json(kV0_90, shape))), ElementsAre(0x1p48 + 5));
}

TEST(TosaWeights, ThreeNumberingsUnderOneStamp) {
  const std::string floats = bytes_of<float>({1, 2, 3, 4});
  const auto json = [&](const std::string& op, const std::string& type) {
    return model_json(kV1_0, "operators: [{op: " + op + ", outputs: ['w']}], " + constant(type, 4, floats));
  };
  for (const std::string& file :
       {tosa_v1_file(json("64", "8")), tosa_v1_file(json("67", "8")), tosa_v1_file(json("67", "7"))}) {
    EXPECT_THAT(values(file), ElementsAre(1, 2, 3, 4));
    EXPECT_EQ(read(file).graphs[0].nodes[0].type, "CONST");
  }
  EXPECT_THAT(refusal(tosa_v1_file(model_json(kV1_0, constant("8", 1, floats)))), HasSubstr("cannot be told"));
}

TEST(TosaWeights, BlockScalesAndMxint8) {
  const std::string codes = std::string(32, 64) + std::string(32, -32);
  const std::string scaled = "block_shape: BLOCK_SHAPE_32, scale_type: FP8UE8M0, scale_data: ";
  const std::vector<double> real =
      values(tosa_v1_file(model_json(kV1_1, constant("MXINT8", 64, codes, scaled + "[128, 125]"))));
  EXPECT_EQ(real[31], 2);
  EXPECT_EQ(real[32], -0.125);
  EXPECT_FALSE(read(tosa_v1_file(model_json(kV1_1, constant("MXINT8", 64, codes, scaled + "[]")))).complete());
}

TEST(TosaWeights, DataAfterTheFlatBuffer) {
  const std::string json =
      model_json(kV1_0, "operators: [{op: CONST, outputs: ['w']}], " + constant("INT8", 2, "", "offset: 501, size: 2"));
  std::string file = tosa_v1_file(json);
  file.resize(501);
  EXPECT_THAT(values(file + "\1\xFF"), ElementsAre(1, -1));
  EXPECT_THAT(refusal(file), AllOf(HasSubstr("503"), HasSubstr("501")));
  EXPECT_THAT(read(json).tensors.at(0).unavailable, HasSubstr("does not hold its data"));
}

TEST(TosaWeights, JsonWithBareOrSortedKeysAndAByteOrderMark) {
  EXPECT_THAT(values("\xEF\xBB\xBF\r\n" + model_json(kV0_80, constant("FP32", 1, bytes_of<float>({3})))),
              ElementsAre(3));
  const Model sorted = read(R"({"compatibility": {"min_reader_version": {"_major": 2026}}, "regions": [{"blocks": [{
      "operators": [{"attribute": {"axis": 1}, "attribute_type": "ConcatAttribute", "op": "CONCAT", "unheard_of": 1}],
      "tensors": [{"data": [254], "name": "w", "type": "INT8"}]}]}], "version": {"_major": 1, "_minor": 1}})");
  EXPECT_THAT(values_of(sorted.tensors.at(0)), ElementsAre(-2));
  EXPECT_EQ(to_text(sorted.graphs[0].nodes[0].attributes), "{axis: 1}");
  const std::string misleading =
      "{software_version: {_major: 0}, " + model_json(kV1_0, constant("BF16", 1, "\x80\x3F")).substr(1);
  EXPECT_THAT(values(misleading), ElementsAre(1));
  EXPECT_THAT(refusal(model_json(kV1_0, constant("INT7", 1, "a"))), HasSubstr("INT7"));
  EXPECT_FALSE(tosa_format().recognises(Bytes(R"({"tosa_file": "test.tosa"})")));
}

TEST(TosaWeights, JsonDataArraysInEverySpelling) {
  const auto json = [](const std::string& data) {
    return model_json(kV1_0, "inputs: ['data: [7]'], tensors: [{name: 'w', type: INT8, shape: [2], " + data + "}]");
  };
  for (const char* data : {"data:[1,255]", "\"data\" :\r\n[ 1 ,\t255, ]", "data: [0x1, 255]", "data: [1, /* */ 255]"}) {
    EXPECT_THAT(values(json(data)), ElementsAre(1, -1)) << data;
  }
  EXPECT_EQ(read(json("data: [1, 2]")).graphs[0].values.at(1).name, "data: [7]");
  EXPECT_THAT(refusal(json("data: [1, 256]")), HasSubstr("256"));
  EXPECT_THAT(refusal(json("data: [1 2]")), HasSubstr("damaged"));
  EXPECT_THAT(refusal(json("data: [1,\n2,\n3], variable: 'perhaps'")), HasSubstr("at 3:"));
  const std::string whole = json("data: [1, 2]");
  EXPECT_THAT(refusal(whole.substr(0, whole.rfind("2]"))), HasSubstr("ends 1 values into a data array"));
  EXPECT_THAT(refusal(model_json(kV1_0, "operators: [{attribute_type: NONE, attribute: {}}]")), HasSubstr("damaged"));
}

TEST(TosaWeights, RolesComeFromPortsAndVariablesRepeat) {
  const std::string state = "{name: 'state', type: INT8, data: [1], variable: true}";
  const Model model =
      read(model_json(kV1_0,
                      "operators: [{op: MATMUL, inputs: ['state', 'w', 'zp', 'zp']}], shapes: [{name: 'dims', rank: 1, "
                      "data: [2, 0, 0, 0, 0, 0, 0, 0]}], "
                      "tensors: [{name: 'w', type: INT8, data: [1]}, {name: 'zp', type: INT8, data: [0]}, " +
                          state + "]",
                      "{name: 'body', blocks: [{tensors: [" + state + "]}]}, "));
  EXPECT_EQ(tensor_named(model, "w").role, Role::Weight);
  EXPECT_EQ(tensor_named(model, "zp").role, Role::Scale);
  EXPECT_EQ(tensor_named(model, "dims").role, Role::Other);
  EXPECT_EQ(tensor_named(model, "state#2").alias_of, 0);
  EXPECT_EQ(to_text(member(model.graph_details, "extensions")), "[EXT-VARIABLE]");
}

TEST(TosaWeights, NamedErrors) {
  EXPECT_THAT(refusal(tosa_v0_file(model_json("", ""))), HasSubstr("does not state one"));
  EXPECT_THAT(refusal(tosa_v0_file(model_json("_major: 0, _minor: 100", ""))), HasSubstr("version 0.100"));
  EXPECT_THAT(refusal(tosa_v0_file(model_json(kV0_80, constant("INT48", 2, "12345678")))),
              HasSubstr("12 bytes are expected"));
  EXPECT_THAT(refusal(tosa_v0_file(model_json(kV0_80, constant("INT8", -2, "12")))), HasSubstr("dimension of -2"));
  EXPECT_THAT(refusal(tosa_v0_file(model_json(kV0_80, constant("INT8", 99, std::string(99, 'x')))).substr(0, 90)),
              HasSubstr("found 90"));
  EXPECT_THAT(read(tosa_v1_file(model_json(kV1_1, constant("40", 1, "a")))).tensors[0].unavailable,
              HasSubstr("type_40"));
}

std::string convolution(const std::string& version, const std::string& weight_type, const std::string& pad) {
  return model_json(
      version,
      "operators: [{op: CONV2D, inputs: ['x', 'w', 'b'], outputs: ['y'], attribute_type: Conv2dAttribute, "
      "attribute: {stride: [2, 3], dilation: [1, 2], acc_type: INT32, pad: " +
          pad +
          "}}], tensors: [{name: 'x', type: INT8, shape: [1, 8, 10, 4]}, "
          "{name: 'w', shape: [1, 3, 3, 4], type: " +
          weight_type + "}, {name: 'b', type: INT32}, {name: 'y', type: INT32}]");
}

TEST(TosaGraph, TypesDecideProfilesAndExtensions) {
  const Model narrow = read(convolution(kV1_0, "INT4", "[0, 1, 0, 1]"));
  EXPECT_THAT(narrow.graphs[0].nodes[0].problems, IsEmpty());
  EXPECT_EQ(narrow.graphs[0].nodes[0].inputs[1].name, "weight");
  EXPECT_EQ(to_text(member(narrow.graph_details, "extensions")), "[EXT-INT4]");
  EXPECT_EQ(to_text(member(read(convolution(kV1_0, "INT8", "[0, 1, 0, 1]")).graph_details, "profiles")), "[PRO-INT]");
  EXPECT_THAT(read(convolution(kV1_0, "FP32", "[0, 1, 0, 1]")).graphs[0].nodes[0].problems,
              ElementsAre(HasSubstr("no CONV2D with input int8, weight float32")));
  EXPECT_EQ(member(read(convolution(kV1_1, "FP32", "[0, 1, 0, 1]")).graph_details, "unchecked_nodes"), 1);
  const Model mixed = read(model_json(kV0_80,
                                      "operators: [{op: CONST, outputs: ['i']}, {op: CONST, outputs: ['f']}], "
                                      "tensors: [{name: 'i', type: INT8}, {name: 'f', type: FP32}]"));
  EXPECT_EQ(to_text(member(mixed.graph_details, "profiles")), "[MI|MT]");
}

TEST(TosaGraph, AStrideThatLeavesInputUnusedGetsItsSlice) {
  const auto node = [](const std::string& pad) { return read(convolution(kV1_0, "INT8", pad)).graphs[0].nodes[0]; };
  // Windows of 3 rows at stride 2 end at row 7 of 8; windows that span 5 columns at stride 3 end at column 8 of 10.
  EXPECT_EQ(to_text(member(node("[0, 0, 0, 0]").details, "fix")), "{slice: {start: [0, 0, 0, 0], size: [1, 7, 8, 4]}}");
  EXPECT_EQ(to_text(member(node("[1, 1, 0, 1]").details, "fix")), "{pad: [1, 0, 0, 1]}");
  EXPECT_THAT(node("[0, 0, 0, 0]").problems, ElementsAre(HasSubstr("size [1, 7, 8, 4]")));
  EXPECT_THAT(node("[0]").problems, ElementsAre(HasSubstr("two paddings")));
}

TEST(TosaGraph, BoundsAreNumbersOfTheOperandsType) {
  const std::string clamp =
      "tensors: [{name: 'x', type: INT8}], operators: [{op: CLAMP, inputs: ['x'], attribute_type: ClampAttribute, "
      "attribute: ";
  EXPECT_EQ(to_text(read(model_json(kV1_0, clamp + "{min_val: [251, 0], max_val: [9], nan_mode: IGNORE}}]"))
                        .graphs[0]
                        .nodes[0]
                        .attributes),
            "{min_val: -5, max_val: 9, nan_mode: IGNORE}");
  EXPECT_EQ(
      member(read(model_json(kV0_80, clamp + "{max_fp: [0, 0, 192, 64]}}]")).graphs[0].nodes[0].attributes, "max_fp"),
      6.0F);
}

TEST(TosaGraph, MainComesFirstAndFaultsStayOnTheirNodes) {
  const Model model = read(model_json(kV1_1,
                                      "operators: [{op: COND_IF, inputs: ['ghost'], attribute_type: CondIfAttribute, "
                                      "attribute: {then_graph: 'yes', else_graph: 'no'}}, {op: 300}], " +
                                          constant("INT8", 1, "\7"),
                                      "{name: 'yes', blocks: [{name: 'bb0'}]}, "));
  const Node& branch = model.graphs[0].nodes.at(0);
  EXPECT_EQ(model.graphs[branch.branches.at(0).graph].name, "yes");
  EXPECT_THAT(branch.problems, ElementsAre(HasSubstr("'ghost' is not declared"), HasSubstr("else_graph is 'no'")));
  EXPECT_EQ(model.graphs[0].nodes[1].type, "300");
  EXPECT_THAT(values_of(model.tensors.at(0)), ElementsAre(7));
}

TEST(TosaGraph, ABodyReadsTheConstantsOfTheBlockAroundIt) {
  const Model model = read(
      model_json(kV1_0,
                 "operators: [{op: WHILE_LOOP, attribute_type: WhileLoopAttribute, attribute: {body_graph: 'body'}}], "
                 "tensors: [{name: 'w', type: INT8, data: [1]}, {name: 'zp', type: INT8, data: [0]}]",
                 "{name: 'body', blocks: [{operators: [{op: MATMUL, inputs: ['x', 'w', 'zp', 'zp']}], tensors: [{name: "
                 "'x', type: INT8}]}]}, "));
  EXPECT_THAT(model.graphs.at(1).nodes.at(0).problems, IsEmpty());
  EXPECT_EQ(tensor_named(model, "w").used_by.at(0).graph, 1);
  EXPECT_EQ(tensor_named(model, "zp").role, Role::Scale);
  EXPECT_EQ(model.graphs[0].values[0].nested_uses, 1);
}

TEST(TosaGraph, AVariableThatIsFedBackMakesNoCycle) {
  const Model model = read(model_json(kV1_0,
                                      "operators: [{op: ABS, inputs: ['v'], outputs: ['v']}], outputs: ['v'], "
                                      "tensors: [{name: 'v', type: INT32, variable: true, data: [1, 0, 0, 0]}]"));
  const Graph& graph = model.graphs.at(0);
  EXPECT_THAT(graph.nodes.at(0).inputs.at(0).values, ElementsAre(0));
  EXPECT_THAT(graph.nodes[0].outputs.at(0).values, ElementsAre(1));
  EXPECT_THAT(graph.outputs, ElementsAre(1));
  EXPECT_EQ(graph.values.at(1).name, "v");
  EXPECT_THAT(graph.nodes[0].problems, IsEmpty());
}

TEST(TosaGraph, MutationsAreReadOrRefused) {
  const std::string json = convolution(kV1_0, "INT8, data: " + byte_list(std::string(36, 'w')), "[0, 0, 0, 0]");
  EXPECT_GT(count_refused_mutations(tosa_format(), {{"model", tosa_v1_file(json)}}, 1500), 100);
  EXPECT_GT(count_refused_mutations(tosa_format(), {{"model", json}}, 100), 50);
}

TEST(TosaWriter, ConstantsReadBackInBothVersions) {
  const std::string minus_two = "\xFE\xFF\xFF\xFF\xFF\xFF";
  const std::vector<TosaConstant> constants{{"nibbles", "int4", {3}, Bytes("\xF1\x07")},
                                            {"wide", "int48", {}, Bytes(minus_two)},
                                            {"half", "bfloat16", {1, 2}, Bytes("\x80\x3F\x20\xC0")}};
  for (const char* version : {"0.80", "1.0"}) {
    const Model model = read(write_tosa_constants(constants, version));
    EXPECT_EQ(model.version, version + std::string(".0"));
    EXPECT_THAT(values_of(tensor_named(model, "nibbles")), ElementsAre(1, -1, 7));
    EXPECT_THAT(values_of(tensor_named(model, "wide")), ElementsAre(-2));
    EXPECT_THAT(values_of(tensor_named(model, "half")), ElementsAre(1, -2.5));
    for (const Node& node : model.graphs.at(0).nodes) EXPECT_THAT(node.problems, IsEmpty());
  }
}

TEST(TosaWriter, RefusalsListWhatIsValid) {
  EXPECT_THAT(error_of([] { check_tosa_dtype("float8_e5m2", "0.80"); }).what(),
              HasSubstr("it has bool, int4, int8, int16, int32, int48, float32, float16, bfloat16"));
  EXPECT_NO_THROW(check_tosa_dtype("float8_e5m2", "1.0"));
  EXPECT_THAT(error_of([] { check_tosa_dtype("int8", "0.90"); }).what(), HasSubstr("0.80 or 1.0"));
  const std::vector<TosaConstant> twice(2, {"w", "int8", {}, Bytes("a")});
  EXPECT_THAT(error_of([&] { write_tosa_constants(twice, "1.0"); }).what(), HasSubstr("named 'w'"));
}

}  // namespace
}  // namespace weighbridge::testing
