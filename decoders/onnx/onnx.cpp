#include "decoders/onnx/onnx.h"

#include <algorithm>

#include "decoders/error.h"
#include "decoders/onnx/derived.h"
#include "decoders/onnx/graphs.h"
#include "decoders/onnx/operators.h"
#include "decoders/protobuf/fields.h"

namespace weighbridge {
namespace {

using protobuf::bytes_field;
using protobuf::Field;
using protobuf::Fields;
using protobuf::Wire;

constexpr std::string_view kWhat = "the ONNX model";

// The fields of ModelProto.
enum : std::uint32_t {
  kIrVersion = 1,
  kProducerName = 2,
  kProducerVersion = 3,
  kDomain = 4,
  kModelVersion = 5,
  kDocString = 6,
  kGraph = 7,
  kOpsetImport = 8,
  kMetadata = 14,
  kTrainingInfo = 20,
  kFunction = 25,
};

bool is_among(std::uint32_t number, std::initializer_list<std::uint32_t> numbers) {
  return std::find(numbers.begin(), numbers.end(), number) != numbers.end();
}

bool fits_model(const Field& field) {
  if (field.number == kIrVersion || field.number == kModelVersion) return field.wire == Wire::Varint;
  return field.wire == Wire::Delimited &&
         (field.number <= kOpsetImport || is_among(field.number, {kMetadata, kTrainingInfo, kFunction}));
}

bool starts_like_graph(Bytes content) {
  Fields graph(content, "");
  const Field* first = graph.try_next();
  return first && first->wire == Wire::Delimited && is_among(first->number, {1, 2, 5, 10, 11, 12, 13, 15});
}

// There is no magic number: the fields up to the graph must be a model's. A file that is cut before anything of its
// graph must at least start with an IR version and a producer.
bool recognises(Bytes content) {
  constexpr int kMaxFieldsBeforeGraph = 4096;
  constexpr std::uint64_t kMaxIrVersion = 127;
  Fields model(content, "");
  bool has_version = false;
  bool has_producer = false;
  for (int count = 0; count < kMaxFieldsBeforeGraph && !model.at_end(); ++count) {
    const Field* field = model.try_next();
    if (!field || !fits_model(*field)) return false;
    has_version |= field->number == kIrVersion && field->bits > 0 && field->bits <= kMaxIrVersion;
    has_producer |= field->number == kProducerName;
    const bool is_cut = field->wire == Wire::Delimited && field->content.size() < field->bits;
    if (field->number == kGraph && starts_like_graph(field->content)) return has_version || !is_cut;
    if (is_cut) return has_version && (has_producer || field->number == kGraph) && content.size() < 1024;
  }
  return false;
}

void read_opset(Bytes message, Value::Map& opsets, onnx::GraphMessages& graphs) {
  std::string_view domain;
  std::int64_t version = 0;
  for (const Field& field : Fields(message, "an ONNX opset")) {
    if (field.number == 1) domain = field.text();
    if (field.number == 2) version = field.integer();
  }
  if (onnx::is_standard_domain(domain)) graphs.opset = version;
  opsets.emplace_back(domain.empty() ? "ai.onnx" : domain, version);
}

void add_text(std::string_view name, const Field& field, Value::Map& metadata) {
  if (!field.text().empty()) metadata.emplace_back(name, field.text());
}

void add_training_graphs(Bytes message, onnx::GraphMessages& graphs) {
  for (const Field& field : Fields(message, "an ONNX training_info")) {
    if (field.number == 1 || field.number == 2) graphs.training.push_back(field.bytes());
  }
}

onnx::GraphMessages read_header(Bytes content, Model& model) {
  onnx::GraphMessages graphs;
  Value::Map opsets;
  Value::Map properties;
  std::string_view producer_version;
  for (const Field& field : Fields(content, kWhat)) {
    if (field.number == kGraph && graphs.main.data()) {
      fail(Failure::Damaged, "{} has two main graphs; were two files joined?", kWhat);
    }
    switch (field.number) {
      case kIrVersion: model.version = std::to_string(field.integer()); break;
      case kProducerName: model.producer = field.text(); break;
      case kProducerVersion: producer_version = field.text(); break;
      case kDomain: add_text("domain", field, model.metadata); break;
      case kModelVersion: model.metadata.emplace_back("model_version", field.integer()); break;
      case kDocString: add_text("doc_string", field, model.metadata); break;
      case kGraph: graphs.main = field.bytes(); break;
      case kOpsetImport: read_opset(field.bytes(), opsets, graphs); break;
      case kMetadata:
        properties.emplace_back(bytes_field(field.bytes(), 1, kWhat).text(),
                                bytes_field(field.bytes(), 2, kWhat).text());
        break;
      case kTrainingInfo: add_training_graphs(field.bytes(), graphs); break;
      case kFunction: graphs.functions.push_back(field.bytes()); break;
    }
  }
  if (!producer_version.empty()) model.producer += fmt::format(" {}", producer_version);
  model.metadata.emplace_back("opsets", std::move(opsets));
  if (!properties.empty()) model.metadata.emplace_back("properties", std::move(properties));
  return graphs;
}

Model decode(const DecodeContext& context) {
  Model model{.format = "onnx"};
  onnx::read_graphs(read_header(context.main.bytes, model), context, model);
  onnx::add_derived_tensors(model);
  if (!model.graph_error.empty()) model.graphs.clear();
  return model;
}

}  // namespace

const Format& onnx_format() {
  static constexpr Format kFormat{"onnx", recognises, decode};
  return kFormat;
}

}  // namespace weighbridge
