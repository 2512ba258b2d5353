#include <flatbuffers/flexbuffers.h>
#include <gmock/gmock.h>

#include "decoders/tflite/tflite.h"
#include "tests/fixtures/flatbuffers_writer.h"

namespace weighbridge::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// One operator among three tensors, the last a constant, and two empty subgraphs to call.
std::string operator_json(const std::string& code, const std::string& fields) {
  return "{version: 3, operator_codes: [{" + code +
         "}], buffers: [{}, {data: [0, 0, 128, 63]}], subgraphs: [{operators: [{" + fields +
         "}], tensors: [{name: 'a'}, {name: 'b'}, {name: 'one', buffer: 1}]}, {name: 'first'}, {name: 'second'}]}";
}

Node node_of(const std::string& file) {
  const Model model = decode(tflite_format(), {{"model", file}});
  EXPECT_THAT(values_of(tensor_named(model, "one")), ElementsAre(1)) << "a broken node must hide no weight";
  return model.graphs.at(0).nodes.at(0);
}

Node builtin(int code, const std::string& fields) {
  return node_of(tflite_file(operator_json("builtin_code: " + std::to_string(code), fields)));
}

std::string options(const std::string& table, const std::string& fields) {
  return "builtin_options_type: " + table + ", builtin_options: {" + fields + "}";
}

std::string ports(const std::vector<Port>& all) {
  Value::Map named;
  for (const Port& port : all) named.emplace_back(port.name, Value::list_of(port.values));
  return to_text(named);
}

TEST(TfliteGraph, EveryWayToWriteAnOperatorCode) {
  const auto type = [](const std::string& code) { return node_of(circle_file(operator_json(code, ""))).type; };
  EXPECT_EQ(type("deprecated_builtin_code: 3"), "CONV_2D");
  EXPECT_EQ(type("builtin_code: 3"), "CONV_2D");
  EXPECT_EQ(type("deprecated_builtin_code: 127, builtin_code: 150"), "GELU");
  EXPECT_EQ(type("deprecated_builtin_code: -3"), "BCQ_FULLY_CONNECTED");
  EXPECT_EQ(type("builtin_code: 32, custom_code: 'Mine'"), "Mine");
  EXPECT_EQ(type("builtin_code: 4000"), "4000");
  EXPECT_EQ(builtin(-3, "").type, "-3");
}

TEST(TfliteGraph, OptionsHaveDefaultsAndEnumsByName) {
  const Node node = builtin(3, "inputs: [0, 2, -1], outputs: [1], " +
                                   options("Conv2DOptions", "stride_w: 2, fused_activation_function: RELU6"));
  EXPECT_EQ(to_text(node.attributes),
            "{padding: SAME, stride_w: 2, stride_h: 0, fused_activation_function: RELU6, dilation_w_factor: 1, "
            "dilation_h_factor: 1, quantized_bias_type: FLOAT32}");
  EXPECT_EQ(node.activation, "RELU6");
  EXPECT_EQ(node.category, Category::Layer);
  EXPECT_EQ(ports(node.inputs), "{input: [0], filter: [2], bias: []}");
  EXPECT_THAT(node.problems, IsEmpty());
  const std::string product = operator_json("builtin_code: 126", options("BatchMatMulOptions", "adj_x: true"));
  EXPECT_EQ(member(node_of(circle_file(product)).attributes, "adjoint_lhs"), true);
}

TEST(TfliteGraph, VariadicInputsAndBothLstms) {
  EXPECT_EQ(ports(builtin(118, "inputs: [0, 1, 2]").inputs), "{cond: [0], input: [1, 2]}");
  EXPECT_EQ(builtin(16, "inputs: [0, 1, 2]").inputs[2].name, "input_to_forget_weights");
  EXPECT_EQ(builtin(16, "inputs: [0, 1, 2], " + options("LSTMOptions", "kernel_type: BASIC")).inputs[2].name,
            "weights");
  EXPECT_TRUE(builtin(6, "").passes_through);
}

TEST(TfliteGraph, BranchesNameTheirSubgraphs) {
  const Node node = builtin(119, options("WhileOptions", "cond_subgraph_index: 2, body_subgraph_index: 9"));
  ASSERT_EQ(node.branches.size(), 1);
  EXPECT_EQ(node.branches[0].name, "cond_subgraph_index");
  EXPECT_EQ(node.branches[0].graph, 2);
  EXPECT_THAT(node.problems, ElementsAre(HasSubstr("body_subgraph_index is 9")));
}

TEST(TfliteGraph, FaultsAreProblemsOnTheNode) {
  EXPECT_THAT(builtin(1, options("Pool2DOptions", "padding: 7, fused_activation_function: 9")).problems,
              ElementsAre(HasSubstr("padding is 7"), HasSubstr("fused_activation_function is 9")));
  EXPECT_THAT(builtin(0, "inputs: [0, 3]").problems, ElementsAre(HasSubstr("input 1 is tensor 3")));
  EXPECT_THAT(builtin(0, "opcode_index: 4").problems, ElementsAre(HasSubstr("operator code 4")));
  EXPECT_THAT(builtin(32, "large_custom_options_offset: 9000, large_custom_options_size: 1").problems,
              ElementsAre(HasSubstr("options cannot be read")));
  const Model model = decode(tflite_format(), {{"model", tflite_file("{version: 3, subgraphs: [{outputs: [0]}]}")}});
  EXPECT_THAT(model.graph_error, HasSubstr("output 0 is tensor 0"));
}

std::string flex_map() {
  flexbuffers::Builder builder;
  builder.Map([&] {
    builder.Float("epsilon", 0.5F);
    builder.String("mode", "fast");
    builder.TypedVector("sizes", [&] {
      builder.Int(3);
      builder.Int(-4);
    });
  });
  builder.Finish();
  return "custom_options: " + byte_list(builder.GetBuffer());
}

TEST(TfliteGraph, CustomOptionsAreAFlexBufferOrBytes) {
  EXPECT_EQ(to_text(builtin(32, flex_map()).attributes), "{epsilon: 0.5, mode: fast, sizes: [3, -4]}");
  EXPECT_EQ(to_text(builtin(32, "custom_options: [1, 0, 0, 0]").attributes),
            "{custom_options: {bytes: 4, hex: 01000000}}");
  // A vector whose one element is the vector itself.
  EXPECT_EQ(member(builtin(32, "custom_options: [1, 0, 40, 2, 40, 1]").attributes, "custom_options")["bytes"], 6);
}

TEST(TfliteGraph, SignaturesNameTheValuesOfTheirOwnSubgraph) {
  const std::string file = tflite_file(
      "{version: 3, subgraphs: [{}, {tensors: [{name: 'x'}]}], signature_defs: "
      "[{signature_key: 'decode', subgraph_index: 1, inputs: [{name: 'tokens'}]}]}");
  EXPECT_EQ(to_text(decode(tflite_format(), {{"model", file}}).graph_details),
            "{signatures: [{key: decode, graph: 1, inputs: {tokens: x}, outputs: {}}]}");
}

TEST(TfliteGraph, MutationsAreReadOrRefused) {
  const std::string json = operator_json(
      "builtin_code: 22", "inputs: [0, 2], " + flex_map() + ", " + options("ReshapeOptions", "new_shape: [1, 2]"));
  EXPECT_GT(count_refused_mutations(tflite_format(), {{"model", tflite_file(json)}}, 2000), 100);
}

}  // namespace
}  // namespace weighbridge::testing
