#include "decoders/tflite/options.h"

#include "decoders/error.h"
#include "decoders/flatbuffers/flex_buffer.h"

namespace weighbridge::tflite {
namespace {

bool names_subgraphs(std::string_view option) {
  return option == "subgraph" || option == "called_computations" || option.ends_with("_subgraph_index") ||
         option.ends_with("_subgraph_indices");
}

Value or_opaque(const Value& content, Bytes bytes) { return content.is_null() ? flat::opaque_bytes(bytes) : content; }

}  // namespace

void OptionReader::read(const wire::Operator& stored, Node& node) {
  try {
    read_builtin(stored, node);
    add_branches(node);
    const std::string* activation = member(node.attributes, "fused_activation_function").text();
    if (activation != nullptr && *activation != "NONE") node.activation = *activation;
    read_custom(stored, node);
  } catch (const Error& error) {
    if (error.failure() != Failure::Damaged) throw;
    node.problems.push_back(fmt::format("its options cannot be read: {}", error.what()));
  }
}

void OptionReader::read_builtin(const wire::Operator& stored, Node& node) {
  static const reflection::Enum& first = schema().enumeration("BuiltinOptions");
  static const reflection::Enum& second = schema().enumeration("BuiltinOptions2");
  const auto read_blob = [this](std::string_view, Bytes blob) {
    return or_opaque(flat::read_flex_buffer(blob, file_.buffer()), blob);
  };
  file_.buffer().read_member(first, static_cast<std::uint8_t>(stored.builtin_options_type()), stored.builtin_options(),
                             read_blob, node.attributes, node.problems);
  file_.buffer().read_member(second, static_cast<std::uint8_t>(stored.builtin_options_2_type()),
                             stored.builtin_options_2(), read_blob, node.attributes, node.problems);
  for (auto& [name, value] : node.attributes) name = std::string(option_name(file_.dialect(), name));
}

void OptionReader::read_custom(const wire::Operator& stored, Node& node) {
  const Bytes bytes = stored.large_custom_options_offset() > 1
                          ? file_.buffer().file().slice(stored.large_custom_options_offset(),
                                                        stored.large_custom_options_size(), "the custom options")
                          : flat::bytes_of(stored.custom_options());
  if (bytes.empty()) return;
  // The format field always says FlexBuffers, but some operators keep a C struct there.
  const Value options = flat::read_flex_buffer(bytes, file_.buffer());
  if (const Value::Map* members = options.map()) {
    node.attributes.insert(node.attributes.end(), members->begin(), members->end());
  } else {
    node.attributes.emplace_back("custom_options", or_opaque(options, bytes));
  }
}

void OptionReader::add_branches(Node& node) const {
  const std::int64_t graphs = file_.root().subgraphs()->size();
  for (const auto& [name, value] : node.attributes) {
    if (!names_subgraphs(name)) continue;
    for (const Value& target : value.list() != nullptr ? *value.list() : Value::List(1, value)) {
      const std::int64_t index = target.integer().value_or(-1);
      if (index < 0 || index >= graphs) {
        node.problems.push_back(fmt::format("{} is {}, but the file has {} subgraphs", name, index, graphs));
        break;
      }
      node.branches.push_back({name, static_cast<std::size_t>(index)});
    }
  }
}

}  // namespace weighbridge::tflite
