#include "decoders/tflite/encodings.h"

#include <algorithm>
#include <array>

namespace weighbridge::tflite {
namespace {

constexpr std::string_view kCompressed =
    "it is compressed for tflite-micro, so its bytes are not its values; inspect the model from before compression";
constexpr std::string_view kCompiled =
    "the model is compiled for an accelerator: its weights are inside vendor blobs, and statistics of those bytes say "
    "nothing about them";
constexpr std::string_view kBinaryCoded =
    "binary-coded (BCQ) weights are listed as stored, as scales, packed bits and clusters: their bit order is not "
    "published";

struct Rule {
  std::string_view type;
  std::string_view port;  // Empty for all.
  Encoding encoding;
  std::string_view warning;
};

constexpr std::array kRules{
    Rule{"TFLM_DECODE", "", {.unavailable = kCompressed}},
    Rule{"ethos-u", "", {.role = Role::Other}, kCompiled},
    Rule{"DISPATCH_OP", "", {.role = Role::Other}, kCompiled},
    Rule{"edgetpu-custom-op", "", {.role = Role::Other}, kCompiled},
    Rule{"BCQ_FULLY_CONNECTED", "weights_scales", {.role = Role::Scale}},
    Rule{"BCQ_FULLY_CONNECTED", "weights_binary", {.role = Role::Other}, kBinaryCoded},
    Rule{"BCQ_FULLY_CONNECTED", "weights_clusters", {.role = Role::Other}},
    Rule{"BCQ_GATHER", "input_scales", {.role = Role::Scale}},
    Rule{"BCQ_GATHER", "input_binary", {.role = Role::Other}, kBinaryCoded},
    Rule{"BCQ_GATHER", "input_clusters", {.role = Role::Other}},
};

std::optional<Encoding> weights_encoding(const Node& node) {
  const Value& format = member(node.attributes, "weights_format");
  if (format.is_null() || format == "DEFAULT") return std::nullopt;
  if (format == "SHUFFLED4x16INT8") return Encoding{Encoding::Layout::Shuffled4x16};
  if (format == "SHUFFLED16x1FLOAT32") return Encoding{Encoding::Layout::Shuffled16x1};
  return Encoding{.unavailable = "its FULLY_CONNECTED operator gives it an unknown weights_format"};
}

std::optional<Encoding> port_encoding(const Node& node, const Port& port, std::vector<std::string>& warnings) {
  if (node.type == "FULLY_CONNECTED" && port.name == "weights") return weights_encoding(node);
  for (const Rule& rule : kRules) {
    if (rule.type != node.type || (!rule.port.empty() && rule.port != port.name)) continue;
    if (!rule.warning.empty() && std::find(warnings.begin(), warnings.end(), rule.warning) == warnings.end()) {
      warnings.emplace_back(rule.warning);
    }
    return rule.encoding;
  }
  return std::nullopt;
}

}  // namespace

std::unordered_map<std::size_t, Encoding> find_encodings(const Graph& graph, const wire::CompressedSubgraph* compressed,
                                                         std::vector<std::string>& warnings) {
  std::unordered_map<std::size_t, Encoding> encodings;
  for (const Node& node : graph.nodes) {
    for (const Port& port : node.inputs) {
      if (const std::optional<Encoding> encoding = port_encoding(node, port, warnings)) {
        for (const std::size_t value : port.values) encodings[value] = *encoding;
      }
    }
  }
  if (compressed != nullptr) {
    for (const wire::CompressedTensor* entry : flat::items(compressed->lut_tensors())) {
      encodings[entry->tensor()] = {.unavailable = kCompressed};
    }
  }
  return encodings;
}

ViewPtr unshuffled(const Tensor& stored, Encoding::Layout layout) {
  if (stored.shape.size() != 2) return nullptr;
  const std::uint64_t rows = stored.shape[0];
  const std::uint64_t columns = stored.shape[1];
  if (layout == Encoding::Layout::Shuffled16x1) {
    return rows % 16 == 0 ? views::transposed(stored.values, {rows / 16, columns, 16}, {0, 2, 1}) : nullptr;
  }
  const auto* packed = stored.values->as<View::Packed>();
  if (packed == nullptr || stored.dtype != "uint8" || rows % 4 != 0 || columns % 16 != 0) return nullptr;
  // Each byte has its top bit flipped, so read as int8 it is 128 less than the weight.
  const ViewPtr tiles = views::packed(element_type("int8"), packed->bytes, stored.count, stored.name);
  return views::affine(views::transposed(tiles, {rows / 4, columns / 16, 4, 16}, {0, 2, 1, 3}),
                       views::constant(1, stored.count), views::constant(-128, stored.count));
}

}  // namespace weighbridge::tflite
