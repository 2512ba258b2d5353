#include <numeric>

#include <gmock/gmock.h>

#include "decoders/tflite/tflite.h"
#include "tests/fixtures/flatbuffers_writer.h"

namespace weighbridge::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::ElementsAreArray;
using ::testing::HasSubstr;

// One subgraph whose buffers count from 1.
std::string model_json(const std::string& tensors, const std::vector<std::string>& buffers,
                       const std::string& in_subgraph = "", const std::string& in_model = "") {
  std::string listed;
  for (const std::string& data : buffers) listed += ", {data: " + byte_list(data) + "}";
  return "{version: 3, buffers: [{}" + listed + "], subgraphs: [{tensors: [" + tensors + "], " + in_subgraph + "}], " +
         in_model + "}";
}

Model read(const std::string& file, const ReadOptions& options = {}) {
  return decode(tflite_format(), {{"model", file}}, options);
}

Tensor only_tensor(const std::string& fields, const std::string& data, Model& keeper) {
  keeper = read(tflite_file(model_json("{name: 'w', buffer: 1, " + fields + "}", {data})));
  return keeper.tensors.at(0);
}

std::vector<double> values(const std::string& fields, const std::string& data) {
  Model model;
  return values_of(only_tensor(fields, data, model));
}

std::string unavailable(const std::string& fields, const std::string& data) {
  Model model;
  return only_tensor(fields, data, model).unavailable;
}

std::string refusal(const std::string& file, Failure failure = Failure::Damaged) {
  const Error error = error_of([&] { read(file); });
  EXPECT_EQ(error.failure(), failure) << error.what();
  return error.what();
}

TEST(TfliteWeights, IdentifierChoosesTheDialectAndItsTypes) {
  const auto json = [](int type) {
    return model_json("{buffer: 1, shape: [2], type: " + std::to_string(type) + "}", {"\xF1"});
  };
  const Model circle = read(circle_file(json(-1)));
  EXPECT_EQ(circle.format, "circle");
  EXPECT_THAT(values_of(tensor_named(circle, "#0")), ElementsAre(1, 15));
  EXPECT_EQ(read(tflite_file(json(20))).tensors[0].dtype, "uint4");
  EXPECT_THAT(read(tflite_file(json(-1))).tensors[0].unavailable, HasSubstr("type_-1"));
  EXPECT_THAT(read(circle_file(json(20))).tensors[0].unavailable, HasSubstr("type_20"));
}

TEST(TfliteWeights, ScalesApplyPerTensorAndPerAxis) {
  const std::string codes = bytes_of<std::int8_t>({1, 2, 3, 4});
  const std::string matrix = "type: INT8, shape: [2, 2], quantization: ";
  EXPECT_THAT(values(matrix + "{scale: [0.5], zero_point: [2], quantized_dimension: 9}", codes),
              ElementsAre(-0.5, 0, 0.5, 1));
  EXPECT_THAT(values(matrix + "{scale: [1, 10], zero_point: [0, 1], quantized_dimension: 1}", codes),
              ElementsAre(1, 10, 3, 30));
  EXPECT_THAT(values(matrix + "{min: [0], max: [6]}", codes), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(values("type: INT8, shape: [4], quantization: {scale: [1, 2, 3, 4], quantized_dimension: 3}", codes),
              ElementsAre(1, 4, 9, 16));
  EXPECT_THAT(unavailable(matrix + "{scale: [1, 2, 3]}", codes), HasSubstr("3 scales for axis 0"));
  EXPECT_THAT(unavailable(matrix + "{scale: [1, 2], zero_point: [1, 2, 3]}", codes), HasSubstr("3 zero points"));
}

std::string blockwise_json(const std::string& tag, const std::string& details) {
  return model_json(
      "{name: 'w', buffer: 1, type: INT8, shape: [1, 4], quantization: {details_type: " + tag + ", details: {" +
          details + "}}}, {name: 's', buffer: 2, shape: [1, 2]}, {name: 'z', buffer: 3, type: INT32, shape: [1, 2]}",
      {bytes_of<std::int8_t>({1, 2, 3, 4}), bytes_of<float>({2, 10}), bytes_of<std::int32_t>({0, 1})});
}

TEST(TfliteWeights, BlockwiseHasAnotherTagInCircle) {
  const std::string details = "scales: 1, zero_points: 2, block_size: 2";
  const std::string tag2 = blockwise_json("BlockwiseQuantization", details);
  const std::string tag3 = blockwise_json("MultiAxisQuantization", details);
  for (const Model& model : {read(tflite_file(tag2)), read(circle_file(tag3))}) {
    EXPECT_THAT(values_of(model.tensors[0]), ElementsAre(2, 4, 20, 30));
    EXPECT_EQ(model.tensors[1].role, Role::Scale);
    EXPECT_EQ(model.tensors[2].role, Role::Scale);
  }
  EXPECT_THAT(read(tflite_file(tag3)).tensors[0].unavailable, HasSubstr("multi-axis"));
  EXPECT_THAT(read(circle_file(tag2)).tensors[0].unavailable, HasSubstr("MX"));
}

TEST(TfliteWeights, BlockwiseThatDoesNotFitIsUnavailable) {
  for (const char* details : {"scales: 1, zero_points: -1, block_size: 3", "scales: 1, zero_points: -1, block_size: 4",
                              "scales: 7, zero_points: -1, block_size: 2", "scales: 1, zero_points: 7, block_size: 2",
                              "scales: 0, zero_points: -1, block_size: 1", "scales: 1, zero_points: -1"}) {
    EXPECT_FALSE(read(tflite_file(blockwise_json("BlockwiseQuantization", details))).complete()) << details;
  }
}

TEST(TfliteWeights, BlockwiseScalesMayNotBeBlockwise) {
  const auto scaled_by = [](const std::string& index) {
    return "{buffer: 1, type: INT8, shape: [1], quantization: {details_type: BlockwiseQuantization, details: "
           "{block_size: 1, zero_points: -1, scales: " +
           index + "}}}, ";
  };
  const Model model =
      read(tflite_file(model_json(scaled_by("1") + scaled_by("2") + "{buffer: 1, type: INT8}", {"\2"})));
  EXPECT_THAT(model.tensors[0].unavailable, HasSubstr("its scales"));
  EXPECT_THAT(values_of(model.tensors[1]), ElementsAre(4));
}

std::string csr(const std::string& segments, const std::string& indices) {
  return "{format: SPARSE_CSR, array_segments_type: Int32Vector, array_segments: {values: " + segments +
         "}, array_indices_type: Uint8Vector, array_indices: {values: " + indices + "}}";
}

std::string sparse_columns(const std::string& segments, const std::string& indices) {
  return "type: INT8, shape: [2, 3], sparsity: {traversal_order: [1, 0], dim_metadata: [{dense_size: 3}, " +
         csr(segments, indices) + "]}";
}

TEST(TfliteWeights, SparseTensorsAreDense) {
  EXPECT_THAT(values(sparse_columns("[0, 1, 1, 3]", "[1, 0, 1]"), "\1\2\3"), ElementsAre(0, 0, 2, 1, 0, 3));
  EXPECT_THAT(values(sparse_columns("[0, 0, 0, 0]", "[]"), ""), ElementsAre(0, 0, 0, 0, 0, 0));
  EXPECT_THAT(
      values("type: INT8, shape: [2, 4], sparsity: {traversal_order: [0, 1, 2, 3], block_map: [0, 1], dim_metadata: "
             "[{dense_size: 1}, " +
                 csr("[0, 1]", "[1]") + ", {dense_size: 2}, {dense_size: 2}]}",
             "\1\2\3\4"),
      ElementsAre(0, 0, 1, 2, 0, 0, 3, 4));
}

TEST(TfliteWeights, DamagedSparsityIsRefused) {
  const auto fault = [](const std::string& segments, const std::string& indices) {
    return refusal(tflite_file(model_json("{buffer: 1, " + sparse_columns(segments, indices) + "}", {"\1\2\3"})));
  };
  EXPECT_THAT(fault("[0, 2, 1, 3]", "[1, 0, 1]"), HasSubstr("segments"));
  EXPECT_THAT(fault("[0, 1, 1, 3]", "[2, 0, 1]"), HasSubstr("outside the shape"));
  EXPECT_THAT(fault("[0, 1, 1, 3]", "[1, 1, 1]"), HasSubstr("one position"));
  EXPECT_THAT(fault("[0, 1, 1, 2]", "[1, 0]"), HasSubstr("take 2 bytes, but its buffer holds 3"));
}

std::string fully_connected(const std::string& tensor, const std::string& data, int format) {
  return model_json(
      "{}, {buffer: 1, " + tensor + "}", {data},
      "operators: [{inputs: [0, 1], builtin_options_type: FullyConnectedOptions, builtin_options: {weights_format: " +
          std::to_string(format) + "}}]",
      "operator_codes: [{builtin_code: 9}]");
}

TEST(TfliteWeights, ShuffledWeightsAreInLogicalOrder) {
  std::vector<double> logical(256);
  std::iota(logical.begin(), logical.end(), 0);
  std::vector<std::uint8_t> tiles;  // [8, 32] in tiles of 4 by 16.
  for (int tile = 0; tile < 4; ++tile) {
    for (int i = 0; i < 64; ++i) tiles.push_back(((tile / 2 * 4 + i / 16) * 32 + tile % 2 * 16 + i % 16) ^ 0x80);
  }
  std::vector<float> columns(256);  // [32, 8] in runs of 16 rows.
  for (int row = 0; row < 32; ++row) {
    for (int column = 0; column < 8; ++column)
      columns[(row / 16 * 8 + column) * 16 + row % 16] = static_cast<float>(row * 8 + column);
  }
  const std::string bytes = "type: UINT8, shape: [8, 32], quantization: {scale: [1], zero_point: [0]}";
  EXPECT_THAT(values_of(read(tflite_file(fully_connected(bytes, bytes_of(tiles), 1))).tensors[0]),
              ElementsAreArray(logical));
  EXPECT_THAT(values_of(read(circle_file(fully_connected("shape: [32, 8]", bytes_of(columns), 127))).tensors[0]),
              ElementsAreArray(logical));
  EXPECT_THAT(read(tflite_file(fully_connected(bytes, bytes_of(tiles), 5))).tensors[0].unavailable,
              HasSubstr("weights_format"));
  EXPECT_THAT(read(circle_file(fully_connected("shape: [8, 32]", bytes_of(columns), 127))).tensors[0].unavailable,
              HasSubstr("do not fit"));
}

TEST(TfliteWeights, CompressedTensorsAreUnavailable) {
  const std::string indices = "{buffer: 1, type: INT8, shape: [8]}";
  // CompressionMetadata {subgraphs: [{lut_tensors: [{tensor: 0}]}]}, each table after its vtable.
  const std::string listing =
      bytes_of<std::uint32_t>({12, 0x00080008, 0x00040000, 8, 4, 1, 12, 0x00080006, 4, 8, 4, 1, 8, 0x00040004, 4});
  const Model listed = read(tflite_file(
      model_json(indices, {"\x1B\x1B", listing}, "", "metadata: [{name: 'COMPRESSION_METADATA', buffer: 2}]")));
  EXPECT_THAT(listed.tensors[0].unavailable, HasSubstr("tflite-micro"));
  const Model decoded =
      read(tflite_file(model_json(indices, {"\x1B\x1B"}, "operators: [{inputs: [0]}]",
                                  "operator_codes: [{builtin_code: 32, custom_code: 'TFLM_DECODE'}]")));
  EXPECT_THAT(decoded.tensors[0].unavailable, HasSubstr("tflite-micro"));
  const Model huffman = read(circle_file(model_json("{buffer: 1, shape: [8], external_buffer: 1}", {"ab"})));
  EXPECT_THAT(huffman.tensors[0].unavailable, HasSubstr("compression type 1"));
}

TEST(TfliteWeights, DataAfterTheFlatBuffer) {
  std::string file = tflite_file(
      "{version: 3, buffers: [{}, {offset: 400, size: 4}], subgraphs: [{tensors: [{name: 'w', buffer: 1}]}]}");
  file.resize(400);
  EXPECT_THAT(values_of(read(file + bytes_of<float>({1.5})).tensors[0]), ElementsAre(1.5));
  EXPECT_THAT(refusal(file), ::testing::AllOf(HasSubstr("'w'"), HasSubstr("404"), HasSubstr("400")));
}

TEST(TfliteWeights, ExternalBuffersAreFoundByIdAmongTheParts) {
  const std::string file = tflite_file(model_json("{external_buffer: 0x80000001}", {}, "",
                                                  "external_buffer_groups: [{}, {name: 'w.bin'}], external_buffers: "
                                                  "[{id: 0x80000001, group: 1, offset: 4, length: 4}]"));
  const Model whole = decode(tflite_format(), {{"model", file}, {"w.bin", bytes_of<float>({1, 2})}});
  EXPECT_THAT(values_of(whole.tensors[0]), ElementsAre(2));
  EXPECT_THAT(read(file).tensors[0].unavailable, HasSubstr("'w.bin', which is missing"));
  EXPECT_THAT(refusal(tflite_file(model_json("{external_buffer: 5}", {}))), HasSubstr("external buffer 5"));
}

TEST(TfliteWeights, SharedBuffersAreAliasesAndTextHasNoValues) {
  const Model model =
      read(tflite_file(model_json("{buffer: 1}, {buffer: 1}, {buffer: 2, type: STRING}", {"abcd", "x"})));
  EXPECT_EQ(model.tensors[1].alias_of, 0);
  EXPECT_FALSE(model.tensors[2].values);
  EXPECT_TRUE(model.complete());
}

TEST(TfliteWeights, MetadataIsTextOrASize) {
  const Model model = read(tflite_file(
      model_json("", {std::string("1.5.0\0\0\0", 8), "\x01\xFF"}, "",
                 "metadata: [{name: 'min_runtime_version', buffer: 1}, {name: 'TFLITE_METADATA', buffer: 2}]")));
  EXPECT_EQ(to_text(model.metadata), "{min_runtime_version: 1.5.0, TFLITE_METADATA: {bytes: 2}}");
}

TEST(TfliteWeights, NamedErrors) {
  EXPECT_THAT(refusal(tflite_file("{version: 2}")), HasSubstr("schema version 2"));
  EXPECT_THAT(refusal(tflite_file(model_json("{buffer: 7}", {}))), HasSubstr("buffer 7"));
  EXPECT_THAT(refusal(tflite_file(model_json("{buffer: 1, shape: [-1]}", {"abcd"}))), HasSubstr("dimension of -1"));
  EXPECT_THAT(refusal(tflite_file(model_json("{buffer: 1}", {"abcdefgh"}))),
              HasSubstr("take 4 bytes, but its buffer holds 8"));
  const std::string two = tflite_file(model_json("{}, {}", {}));
  EXPECT_EQ(error_of([&] { read(two, {.limits = {.tensors = 1}}); }).failure(), Failure::OverLimit);
}

TEST(TfliteWeights, ACutFileSaysHowLongItShouldBe) {
  const std::string file = tflite_file(model_json("{buffer: 1, shape: [250]}", {std::string(1000, 'x')}));
  const std::size_t data_end = file.rfind('x') + 1;
  const std::string message = refusal(file.substr(0, data_end - 500));
  EXPECT_THAT(message, HasSubstr("found " + std::to_string(data_end - 500)));
  EXPECT_GE(std::stoul(message.substr(message.find("at least ") + 9)), data_end);
}

TEST(TfliteWeights, OneLongNameUsedOverAndOverIsRefused) {
  std::string uses = "0";
  for (int i = 0; i < 4000; ++i) uses += ", 0";
  const std::string json =
      model_json("{name: '" + std::string(100'000, 'n') + "'}", {}, "operators: [{inputs: [" + uses + "]}]");
  EXPECT_THAT(refusal(tflite_file(json), Failure::OverLimit), HasSubstr("the same strings"));
}

TEST(TfliteWeights, MutationsAreReadOrRefused) {
  for (const std::string& json :
       {blockwise_json("BlockwiseQuantization", "scales: 1, zero_points: 2, block_size: 2"),
        model_json("{buffer: 1, " + sparse_columns("[0, 1, 1, 3]", "[1, 0, 1]") + "}", {"\1\2\3"})}) {
    EXPECT_GT(count_refused_mutations(tflite_format(), {{"model", tflite_file(json)}}), 100);
  }
}

}  // namespace
}  // namespace weighbridge::testing
