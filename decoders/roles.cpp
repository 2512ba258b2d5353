#include "decoders/roles.h"

#include <algorithm>
#include <cctype>
#include <span>

#include <boost/unordered/unordered_flat_set.hpp>

#include "decoders/strings.h"

namespace weighbridge {
namespace {

using Words = std::span<const std::string_view>;

// The last words of names: optimizer state, masks and tables of positions.
constexpr std::string_view kStateEndings[] = {
    "exp_avg",  "exp_avg_sq", "square_avg", "momentum_buffer", "masked_bias", "mask",      "tril",
    "inv_freq", "cos_cached", "sin_cached", "freqs_cis",       "freqs_cos",   "freqs_sin", "rope_freqs.weight"};
// Words anywhere in a name: generators of random numbers, and what observes ranges in quantization-aware training.
constexpr std::string_view kStateWords[] = {"rng", "random_state", "activation_post_process"};
// The last words of the lone numbers by which a checkpoint records its progress.
constexpr std::string_view kProgressEndings[] = {"loss", "epoch", "step", "lr", "acc", "accuracy", "fitness"};
constexpr std::string_view kStatisticEndings[] = {"running_mean", "running_var", "moving_mean", "moving_variance"};
constexpr std::string_view kStatisticPorts[] = {"mean", "var", "input_mean", "input_var", "moving_mean", "moving_var"};
constexpr std::string_view kScalePortEndings[] = {"_scale", "_zero_point", "_zp"};
constexpr std::string_view kSettingPorts[] = {"roi", "cos_cache", "sin_cache", "attn_mask"};
constexpr std::string_view kResizers[] = {"Resize", "Upsample"};
// To these a lone number is a bound, a filler, an exponent or a threshold. In any letter case.
constexpr std::string_view kTakeSettings[] = {
    "clip",          "dropout",    "equal", "fill",  "greater", "greaterorequal",
    "greater_equal", "less",       "max",   "min",   "maximum", "nonmaxsuppression",
    "lessorequal",   "less_equal", "pad",   "padv2", "select",  "minimum",
    "select_v2",     "pow",        "range", "where"};

bool is_among(std::string_view word, Words words) { return std::ranges::find(words, word) != words.end(); }

bool is_word_at(std::string_view name, std::size_t at, std::size_t length) {
  const auto is_letter = [&](std::size_t i) { return std::isalpha(static_cast<unsigned char>(name[i])) != 0; };
  return (at == 0 || !is_letter(at - 1)) && (at + length == name.size() || !is_letter(at + length));
}

bool has_word(std::string_view name, std::string_view word) {
  for (std::size_t at = name.find(word); at != name.npos; at = name.find(word, at + 1)) {
    if (is_word_at(name, at, word.size())) return true;
  }
  return false;
}

bool ends_in(std::string_view name, Words words) {
  return std::ranges::any_of(words, [&](std::string_view word) {
    return name.ends_with(word) && is_word_at(name, name.size() - word.size(), word.size());
  });
}

// PyTorch's optimizers save `state.<number of the parameter>.<what>`, under any key.
bool is_optimizer_entry(std::string_view name) {
  constexpr std::string_view kState = "state.";
  const std::size_t at = name.rfind(kState);
  if (at == name.npos || (at > 0 && name[at - 1] != '.')) return false;
  const std::string_view rest = name.substr(at + kState.size());
  const std::size_t digits = rest.find_first_not_of("0123456789");
  return digits != rest.npos && digits > 0 && rest.rfind('.') == digits && !mentions(rest, {"weight", "bias"});
}

bool is_named_as_state(const Tensor& tensor) {
  const std::string_view name = tensor.name;
  if (tensor.shape.size() == 4 && (name.ends_with("attn.bias") || name.ends_with("attention.bias"))) return true;
  if (name.starts_with("optimizer") || mentions(name, {".optimizer"}) || is_optimizer_entry(name)) return true;
  return ends_in(name, kStateEndings) || (tensor.count == 1 && ends_in(name, kProgressEndings)) ||
         std::ranges::any_of(kStateWords, [&](std::string_view word) { return has_word(name, word); });
}

// A quantized PyTorch module keeps `scale` beside `zero_point`. Alone, `scale` is a gain.
class NamedScales {
 public:
  explicit NamedScales(const std::vector<Tensor>& tensors) {
    for (const Tensor& tensor : tensors) {
      if (tensor.name.ends_with(kZeroPoint)) modules_.insert(without(tensor.name, kZeroPoint));
    }
  }

  bool contains(std::string_view name) const {
    return name.ends_with(kZeroPoint) || (name.ends_with(kScale) && modules_.contains(without(name, kScale)));
  }

 private:
  static constexpr std::string_view kScale = "scale";
  static constexpr std::string_view kZeroPoint = "zero_point";

  static std::string_view without(std::string_view name, std::string_view ending) {
    return name.substr(0, name.size() - ending.size());
  }

  boost::unordered_flat_set<std::string_view> modules_;
};

// In a causal mask the first position sees only itself: its row is a zero, then a large negative number again and
// again.
bool starts_as_causal_mask(const Tensor& tensor) {
  constexpr std::size_t kCompared = 4;
  constexpr unsigned char kLargeNegative = 0xC6;  // The highest byte of -1e4 in float32, and less than float16's.
  const View::Packed* stored = tensor.values ? tensor.values->as<View::Packed>() : nullptr;
  if (stored == nullptr || stored->type->block_values != 1 || stored->type->is_integer()) return false;
  if (tensor.shape.size() < 2 || tensor.count == 0 || tensor.shape.back() < kCompared) return false;
  const std::size_t width = stored->type->block_bytes;
  const auto element = [&](std::size_t index) { return stored->bytes.text().substr(index * width, width); };
  return element(0).find_first_not_of('\0') == std::string_view::npos && element(1) == element(2) &&
         element(2) == element(3) && static_cast<unsigned char>(element(1).back()) >= kLargeNegative;
}

bool is_scale_port(const Node& node, std::string_view port, const Tensor& tensor) {
  if (node.type.starts_with("QLinear") && tensor.shape.empty()) return true;
  return (node.category == Category::Quantization || node.category == Category::Layer) &&
         std::ranges::any_of(kScalePortEndings, [&](std::string_view ending) { return port.ends_with(ending); });
}

bool is_setting_port(const Node& node, std::string_view port, const Tensor& tensor) {
  if (is_among(port, kSettingPorts) || (port == "scales" && is_among(node.type, kResizers))) return true;
  const std::string type = lower_case(node.type);
  return tensor.count == 1 ? is_among(type, kTakeSettings) : type == "add" && starts_as_causal_mask(tensor);
}

// None when an operator may compute with it as with a weight.
std::optional<Role> role_by_uses(const Model& model, const Tensor& tensor) {
  std::optional<Role> role;
  for (const Use& use : tensor.used_by) {
    const Node& node = model.graphs[use.graph].nodes[use.node];
    const std::string_view port = node.inputs[use.port].name;
    if (node.passes_through && use.port == 0) continue;
    const bool is_scale = is_scale_port(node, port, tensor);
    if (!is_scale && !is_setting_port(node, port, tensor)) return std::nullopt;
    if (role != Role::Scale) role = is_scale ? Role::Scale : Role::Other;
  }
  return role;
}

template <class Predicate>
bool has_use(const Model& model, const Tensor& tensor, Predicate matches) {
  return std::ranges::any_of(tensor.used_by, [&](const Use& use) {
    const Node& node = model.graphs[use.graph].nodes[use.node];
    return matches(node, node.inputs[use.port].name);
  });
}

bool is_running_statistic(const Model& model, const Tensor& tensor) {
  return ends_in(tensor.name, kStatisticEndings) || has_use(model, tensor, [](const Node& node, std::string_view port) {
           return node.category == Category::Normalization && is_among(port, kStatisticPorts);
         });
}

bool is_integer_weight(const Model& model, const Tensor& tensor) {
  if (!tensor.used_by.empty()) {
    return has_use(model, tensor, [](const Node& node, std::string_view port) {
      return node.category == Category::Layer &&
             !mentions(port, {"shape", "size", "zp", "zero", "indices", "lens", "lookup"});
    });
  }
  // With no operator to go by: counters and indices are wide, and so narrow integers are taken as weights.
  return !mentions(tensor.dtype, {"bool", "32", "48", "64"}) && tensor.count > 1 && !mentions(tensor.name, {"mask"});
}

Role likely_role(const Model& model, const Tensor& tensor, const NamedScales& scales) {
  if (!tensor.values && tensor.unavailable.empty()) return Role::Other;
  if (const std::optional<Role> role = role_by_uses(model, tensor)) return *role;
  if (tensor.used_by.empty() && scales.contains(tensor.name)) return Role::Scale;
  if (is_named_as_state(tensor) || is_running_statistic(model, tensor)) return Role::Other;
  const bool is_integer = tensor.dtype == "bool" || tensor.dtype.starts_with("int") || tensor.dtype.starts_with("uint");
  return !is_integer || !tensor.quantization.is_null() || is_integer_weight(model, tensor) ? Role::Weight : Role::Other;
}

}  // namespace

void infer_roles(Model& model) {
  const NamedScales scales(model.tensors);
  for (Tensor& tensor : model.tensors) {
    if (!tensor.role) tensor.role = tensor.alias_of ? Role::Alias : likely_role(model, tensor, scales);
  }
}

bool is_trained(const Model& model, const Tensor& tensor) {
  return tensor.role == Role::Weight || (tensor.role == Role::Other && is_running_statistic(model, tensor));
}

}  // namespace weighbridge
