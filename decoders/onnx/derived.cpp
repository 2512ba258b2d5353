#include "decoders/onnx/derived.h"

#include <algorithm>
#include <array>
#include <set>

#include <boost/unordered/unordered_flat_set.hpp>

#include "decoders/error.h"
#include "decoders/onnx/dequantize.h"

namespace weighbridge::onnx {
namespace {

using Index = std::optional<std::size_t>;

enum class Rule : std::uint8_t {
  Attributes,   // `axis` and `block_size` are the node's.
  FirstAxis,    // A scale for each output channel of a convolution.
  LastAxis,     // A scale for each column of a matrix.
  Gemm,         // The same, unless transB is set.
  Bias,         // Its scale is the product of the weight's, the input's and QGemm's alpha.
  Recurrent,    // A scale for each direction, or for each of its gates' outputs.
  CodeBook,     // MatMulBnb4.
  MatMulNBits,  //
  Gather,       // GatherBlockQuantized.
};

constexpr std::size_t kNone = SIZE_MAX;
constexpr std::size_t kLater = SIZE_MAX - 1;  // The scale is in a Mul further on.

// Which inputs of an operator are codes, scale and zero point.
struct Reading {
  std::string_view type;
  std::size_t codes;
  std::size_t scale;
  std::size_t zero;
  Rule rule;
};

constexpr Reading kReadings[] = {
    {"DequantizeLinear", 0, 1, 2, Rule::Attributes},
    {"MatMulNBits", 1, 2, 3, Rule::MatMulNBits},
    {"GatherBlockQuantized", 0, 2, 3, Rule::Gather},
    {"QLinearConv", 3, 4, 5, Rule::FirstAxis},
    {"QLinearConv", 8, 4, kNone, Rule::Bias},
    {"QLinearMatMul", 3, 4, 5, Rule::LastAxis},
    {"ConvInteger", 1, kLater, 3, Rule::FirstAxis},
    {"MatMulInteger", 1, kLater, 3, Rule::LastAxis},
    {"DynamicQuantizeMatMul", 1, 2, 3, Rule::LastAxis},
    {"MatMulIntegerToFloat", 1, 3, 5, Rule::LastAxis},
    {"QAttention", 1, 4, 7, Rule::LastAxis},
    {"QGemm", 3, 4, 5, Rule::Gemm},
    {"QGemm", 6, 4, kNone, Rule::Bias},
    {"DynamicQuantizeLSTM", 1, 8, 9, Rule::Recurrent},
    {"DynamicQuantizeLSTM", 2, 10, 11, Rule::Recurrent},
    {"MatMulBnb4", 1, 2, kNone, Rule::CodeBook},
    {"QEmbedLayerNormalization", 2, 8, 13, Rule::LastAxis},
    {"QEmbedLayerNormalization", 3, 9, 14, Rule::LastAxis},
    {"QEmbedLayerNormalization", 4, 10, 15, Rule::LastAxis},
    {"QEmbedLayerNormalization", 5, 11, 16, Rule::LastAxis},
    {"QEmbedLayerNormalization", 6, 12, 17, Rule::LastAxis},
    {"QLinearAdd", 0, 1, 2, Rule::LastAxis},
    {"QLinearAdd", 3, 4, 5, Rule::LastAxis},
    {"QLinearMul", 0, 1, 2, Rule::LastAxis},
    {"QLinearMul", 3, 4, 5, Rule::LastAxis},
};

// These only pick or rearrange values, so one scale for their output is one for their input.
constexpr std::array<std::string_view, 8> kMoves = {"Flatten", "Gather",  "Identity",  "Reshape",
                                                    "Slice",   "Squeeze", "Transpose", "Unsqueeze"};
constexpr int kMaxHops = 8;

// What ONNX Runtime's quantizers append to a weight's name.
constexpr std::array<std::string_view, 8> kSuffixes = {"_quantized", "_Bnb4", "_DQ_Q4", "_DQ_Q8",
                                                       "_Q2",        "_Q4",   "_Q8",    "_quant"};

Index value_at(const std::vector<Port>& ports, std::size_t port) {
  return port < ports.size() && !ports[port].values.empty() ? Index(ports[port].values[0]) : std::nullopt;
}

std::int64_t attribute(const Node& node, std::string_view name, std::int64_t fallback) {
  return member(node.attributes, name).integer().value_or(fallback);
}

// Follows values through one graph.
class Tracer {
 public:
  explicit Tracer(const Graph& graph)
      : graph_(graph), producers_(graph.values.size()), readers_(graph.values.size()), uses_(graph.values.size()) {
    for (const Node& node : graph.nodes) {
      for (const Port& port : node.outputs) {
        for (const std::size_t value : port.values) producers_[value] = &node;
      }
      for (const Port& port : node.inputs) {
        for (const std::size_t value : port.values) readers_[value] = &node, ++uses_[value];
      }
    }
  }

  // The tensor behind `value`, looking through Identity and, if asked, through the other moves.
  Index constant(Index value, bool through_moves = false) const {
    for (int hop = 0; value && hop < kMaxHops; ++hop) {
      if (const Index tensor = graph_.values[*value].tensor) return tensor;
      const Node* node = producers_[*value];
      if (!node || node->category == Category::Custom) break;
      if (through_moves ? std::count(kMoves.begin(), kMoves.end(), node->type) == 0 : node->type != "Identity") break;
      value = value_at(node->inputs, 0);
    }
    return std::nullopt;
  }

  // Dynamic quantization computes Cast(node(q, W)) * (s * scale), where (q, s) = DynamicQuantizeLinear(x).
  Index later_scale(const Node& node) const {
    const Node* quantizer = producer(value_at(node.inputs, 0), "DynamicQuantizeLinear");
    const Node* cast = only_reader(node, "Cast");
    const Node* rescale = cast ? only_reader(*cast, "Mul") : nullptr;
    if (!quantizer || !rescale) return std::nullopt;
    const Node* product = producer(other_factor(*rescale, value_at(cast->outputs, 0)), "Mul");
    return product ? constant(other_factor(*product, value_at(quantizer->outputs, 1))) : std::nullopt;
  }

 private:
  static const Node* if_type(const Node* node, std::string_view type) {
    return node && node->type == type ? node : nullptr;
  }
  const Node* producer(Index value, std::string_view type) const {
    return value ? if_type(producers_[*value], type) : nullptr;
  }
  const Node* only_reader(const Node& node, std::string_view type) const {
    const Index output = value_at(node.outputs, 0);
    return output && uses_[*output] == 1 ? if_type(readers_[*output], type) : nullptr;
  }
  static Index other_factor(const Node& product, Index factor) {
    if (factor && value_at(product.inputs, 0) == factor) return value_at(product.inputs, 1);
    return factor && value_at(product.inputs, 1) == factor ? value_at(product.inputs, 0) : std::nullopt;
  }

  const Graph& graph_;
  std::vector<const Node*> producers_;
  std::vector<const Node*> readers_;
  std::vector<std::size_t> uses_;
};

struct Sources {
  std::size_t codes;
  std::size_t scale;
  Index zero;
  Index extra;  // MatMulNBits's g_idx, or the input's scale for a bias.

  std::vector<std::size_t> all() const {
    std::vector<std::size_t> indices = {codes, scale};
    if (zero) indices.push_back(*zero);
    if (extra) indices.push_back(*extra);
    return indices;
  }
};

RealValues matmul_nbits(const Node& node, const Quantized& input, const Tensor* groups) {
  RealValues real = packed_rows(input, {attribute(node, "bits", 4), attribute(node, "block_size", 0),
                                        attribute(node, "N", 0), attribute(node, "K", 0), groups});
  real.values = views::transposed(real.values, real.shape, {1, 0});
  std::swap(real.shape[0], real.shape[1]);
  real.quantization.emplace_back("axis", 0);
  return real;
}

RealValues block_quantized_table(const Node& node, const Quantized& input) {
  const std::int64_t axis = attribute(node, "quantize_axis", 1);
  const std::int64_t block_size = attribute(node, "block_size", 128);
  if (input.codes.dtype != "uint8") return linear(input, axis, block_size);
  const Shape& shape = input.codes.shape;
  const std::int64_t bits = attribute(node, "bits", 4);
  if (shape.size() != 2 || (axis != 1 && axis != -1) || bits <= 0 || bits > 8) {
    fail(Failure::Damaged, "only a uint8 matrix that is quantized along its rows is known");
  }
  const auto columns = static_cast<std::int64_t>(shape[1]) * (8 / bits);
  RealValues real = packed_rows(input, {bits, block_size, static_cast<std::int64_t>(shape[0]), columns});
  real.quantization.emplace_back("axis", 1);
  return real;
}

RealValues real_values(const Node& node, Rule rule, const Quantized& input, const Tensor* extra) {
  switch (rule) {
    case Rule::Attributes: return linear(input, attribute(node, "axis", 1), attribute(node, "block_size", 0));
    case Rule::FirstAxis: return linear(input, 0, 0);
    case Rule::LastAxis: return linear(input, -1, 0);
    case Rule::Gemm: return linear(input, attribute(node, "transB", 0) != 0 ? 0 : -1, 0);
    case Rule::MatMulNBits: return matmul_nbits(node, input, extra);
    case Rule::Gather: return block_quantized_table(node, input);
    case Rule::Recurrent: return recurrent(input);
    case Rule::CodeBook:
      return code_book(input, {attribute(node, "quant_type", -1), attribute(node, "block_size", 0),
                               attribute(node, "N", 0), attribute(node, "K", 0)});
    case Rule::Bias: break;
  }
  Tensor product = input.scale;
  product.values =
      views::affine(product.values, views::per_block(extra->values, product.shape, product.shape, extra->name));
  if (const double alpha = member(node.attributes, "alpha").number().value_or(1); alpha != 1) {
    product.values = views::affine(product.values, views::constant(alpha, product.count));
  }
  return linear({input.codes, product, nullptr}, -1, 0);
}

class Deriver {
 public:
  explicit Deriver(Model& model) : model_(model) {}

  void derive_from(const Graph& graph) {
    std::optional<Tracer> tracer;
    for (const Node& node : graph.nodes) {
      for (const Reading& reading : kReadings) {
        if (reading.type != node.type || node.category == Category::Custom) continue;
        if (!tracer) tracer.emplace(graph);
        if (const std::optional<Sources> sources = find_sources(*tracer, node, reading)) add(node, reading, *sources);
      }
    }
  }

 private:
  bool is_single(Index tensor) const { return !tensor || model_.tensors[*tensor].count == 1; }

  std::optional<Sources> find_sources(const Tracer& tracer, const Node& node, const Reading& reading) const {
    const auto input = [&](std::size_t port) { return value_at(node.inputs, port); };
    const std::size_t extra_port = reading.rule == Rule::Bias ? 1 : reading.rule == Rule::MatMulNBits ? 4 : kNone;
    const Index scale = reading.scale == kLater ? tracer.later_scale(node) : tracer.constant(input(reading.scale));
    const Index zero = tracer.constant(input(reading.zero));
    const Index extra = tracer.constant(input(extra_port));
    const Index codes = tracer.constant(input(reading.codes), is_single(scale) && is_single(zero));
    if (!codes || !scale || (input(reading.zero) && !zero) || (input(extra_port) && !extra)) return std::nullopt;
    if (reading.rule == Rule::Bias && !extra) return std::nullopt;
    // A Mul broadcasts from the last axis, which is a matrix's columns but not a convolution's channels.
    const bool is_along_columns = reading.rule == Rule::LastAxis && model_.tensors[*scale].shape.size() == 1;
    if (reading.scale == kLater && !is_single(scale) && !is_along_columns) return std::nullopt;
    return Sources{*codes, *scale, zero, extra};
  }

  // The name that the weight had before it was quantized, unless another tensor still has it.
  std::string logical_name(const std::string& name) {
    if (names_.empty()) {
      names_.reserve(model_.tensors.size());
      for (const Tensor& tensor : model_.tensors) names_.insert(tensor.name);
    }
    for (const std::string_view suffix : kSuffixes) {
      if (name.size() <= suffix.size() || !name.ends_with(suffix)) continue;
      std::string original = name.substr(0, name.size() - suffix.size());
      return names_.contains(original) ? name : original;
    }
    return name;
  }

  // Names and g_idx are copied, and a small file could read one tensor in any number of ways.
  void charge(const Sources& sources) {
    constexpr std::uint64_t kMaxCopiedBytes = 1 << 28;
    copied_bytes_ += sources.extra ? model_.tensors[*sources.extra].bytes : 0;
    for (const std::size_t source : sources.all()) copied_bytes_ += model_.tensors[source].name.size();
    if (copied_bytes_ > kMaxCopiedBytes) {
      fail(Failure::OverLimit, "the derived tensors need over {} bytes of names and group indices", kMaxCopiedBytes);
    }
  }

  void add(const Node& node, const Reading& reading, const Sources& sources) {
    const auto tensor = [&](Index index) { return index ? &model_.tensors[*index] : nullptr; };
    const std::vector<std::size_t> all = sources.all();
    if (std::any_of(all.begin(), all.end(), [&](std::size_t index) { return !tensor(index)->values; })) return;
    if (tensor(sources.codes)->count == 0) return;
    charge(sources);
    const Quantized input{*tensor(sources.codes), *tensor(sources.scale), tensor(sources.zero)};
    try {
      RealValues real = real_values(node, reading.rule, input, tensor(sources.extra));
      if (!done_.emplace(all, to_text(real.shape) + to_text(Value(real.quantization))).second) return;
      model_.add_derived(logical_name(input.codes.name), std::move(real.dtype), std::move(real.shape),
                         std::move(real.values), std::move(real.quantization), all);
    } catch (const Error& error) {
      model_.missing.push_back(
          fmt::format("the real values of '{}' in a {} node: {}", input.codes.name, node.type, error.what()));
    }
  }

  Model& model_;
  std::set<std::pair<std::vector<std::size_t>, std::string>> done_;
  boost::unordered_flat_set<std::string> names_;
  std::uint64_t copied_bytes_ = 0;
};

}  // namespace

void add_derived_tensors(Model& model) {
  Deriver deriver(model);
  for (const Graph& graph : model.graphs) deriver.derive_from(graph);
}

}  // namespace weighbridge::onnx
