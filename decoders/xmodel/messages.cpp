#include "decoders/xmodel/messages.h"

#include <array>

#include "decoders/error.h"
#include "decoders/protobuf/fields.h"

namespace weighbridge::xmodel {
namespace {

using protobuf::Field;
using protobuf::Fields;

constexpr std::array<std::string_view, 6> kFamilies = {"int", "uint", "xint", "xuint", "float", "bfloat"};
constexpr std::int32_t kXint = 2;
constexpr std::int32_t kXuint = 3;
constexpr std::int32_t kFloat = 4;
constexpr std::int32_t kUnknown = 6;

// Release 1.1 writes no width, and numbers the types differently: 0 is fix-point and 8 is float32.
void translate_release_1_1(OutputTensor& tensor) {
  const bool is_float = tensor.family == 8;
  tensor.family = tensor.family == 0 ? kXint : is_float ? kFloat : kUnknown;
  tensor.bits = is_float ? 32 : static_cast<std::int32_t>(tensor.attributes["bit_width"].integer().value_or(8));
  if (tensor.family == kXint && tensor.attributes["if_signed"].flag() == false) tensor.family = kXuint;
}

OutputTensor read_tensor(Bytes message) {
  OutputTensor tensor;
  for (const Field& field : Fields(message, "an xmodel tensor")) {
    switch (field.number) {
      case 1: tensor.name = field.text(); break;
      case 2: protobuf::append_numbers(field, tensor.dimensions); break;
      case 5: tensor.family = field.int32(); break;
      case 6: tensor.bits = field.int32(); break;
      case 10: tensor.attributes.add(field.bytes()); break;
    }
  }
  if (tensor.bits == 0) translate_release_1_1(tensor);
  return tensor;
}

Argument read_argument(Bytes message) {
  Argument argument;
  for (const Field& field : Fields(message, "an xmodel op's argument")) {
    if (field.number == 1) argument.name = field.text();
    if (field.number == 2) argument.producers.push_back(field.text());
  }
  return argument;
}

Op read_op(Bytes message, std::size_t index) {
  Op op;
  for (const Field& field : Fields(message, "an xmodel op")) {
    switch (field.number) {
      case 1: op.name = field.text(); break;
      case 2: op.type = field.text(); break;
      case 3: op.attributes.add(field.bytes()); break;
      case 4: op.arguments.push_back(read_argument(field.bytes())); break;
      case 5: op.output = read_tensor(field.bytes()); break;
    }
  }
  if (op.type.empty()) fail(Failure::Damaged, "op {} of the xmodel has no type; the file is damaged", index);
  return op;
}

class TreeReader {
 public:
  TreeReader(File& file, const Limits& limits) : file_(file), limits_(limits) {}

  Subgraph read(Bytes message, std::uint64_t depth = 0, std::size_t partition = 0) {
    if (depth > limits_.nesting) fail(Failure::OverLimit, "subgraphs nest more than {} deep", limits_.nesting);
    if (++count_ > limits_.nodes) fail(Failure::OverLimit, "there are more than {} subgraphs", limits_.nodes);
    Subgraph subgraph;
    for (const Field& field : Fields(message, "an xmodel subgraph")) {
      if (field.number == 1) subgraph.name = field.text();
      if (field.number == 3) subgraph.ops.push_back(field.text());
      if (field.number == 3 && depth > 0) file_.partition_of.add(field.text(), partition);
      if (field.number == 5) subgraph.attributes.add(field.bytes());
      if (field.number == 10) {
        subgraph.children.push_back(read(field.bytes(), depth + 1, depth == 0 ? subgraph.children.size() : partition));
      }
    }
    return subgraph;
  }

 private:
  File& file_;
  const Limits& limits_;
  std::uint64_t count_ = 0;
};

void read_tree(Bytes message, const Limits& limits, File& file) {
  file.has_tree = true;
  file.partition_of = {};
  try {
    file.root = TreeReader(file, limits).read(message);
  } catch (const Error& error) {
    file.tree_error = error.what();
    file.partition_of = {};
  }
}

}  // namespace

bool OutputTensor::is_fix_point() const { return family == kXint || family == kXuint; }

std::string OutputTensor::dtype() const {
  if (family < 0 || family >= kUnknown || bits <= 0) return "unknown";
  return fmt::format("{}{}", kFamilies[static_cast<std::size_t>(family)], bits);
}

File read_file(Bytes content, const Limits& limits) {
  File file{.size = content.size()};
  for (const Field& field : Fields(content, "the xmodel file")) {
    switch (field.number) {
      case 1: file.name = field.text(); break;
      case 5: file.ops.push_back(read_op(field.bytes(), file.ops.size())); break;
      case 10: read_tree(field.bytes(), limits, file); break;
      case 11: file.attributes.add(field.bytes()); break;
      case 101: file.definitions.push_back(field.bytes()); break;
    }
    if (file.ops.size() > limits.nodes) fail(Failure::OverLimit, "the xmodel has more than {} ops", limits.nodes);
  }
  file.op_named.reserve(file.ops.size());
  for (std::size_t i = 0; i < file.ops.size(); ++i) {
    if (!file.op_named.add(file.ops[i].name, i).second && !file.first_repeated) file.first_repeated = i;
  }
  return file;
}

}  // namespace weighbridge::xmodel
