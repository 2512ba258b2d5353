#include "analysis/check/purpose.h"

#include <algorithm>

#include "decoders/roles.h"
#include "decoders/strings.h"

namespace weighbridge {
namespace {

// Converters put whole paths of operators into a name; only its end is about the tensor.
std::string_view last_word(std::string_view name) { return name.substr(name.find_last_of("./") + 1); }

// Names, types and ports are searched in lower case.
std::string name_of(const Tensor& tensor) { return lower_case(own_name(tensor)); }

bool is_named_as_adapter_output(std::string_view name) { return mentions(name, {"lora_b", "lora_up", "lora.up"}); }

bool is_matrix_shaped(const Tensor& tensor) {
  return std::count_if(tensor.shape.begin(), tensor.shape.end(), [](std::uint64_t size) { return size > 1; }) >= 2;
}

Purpose purpose_of_use(const Node& node, std::string_view port_name, const Tensor& tensor) {
  const std::string type = lower_case(node.type);
  const std::string port = lower_case(port_name);
  if (mentions(type, {"clip", "clamp", "where", "select", "pad", "minimum", "maximum"})) return Purpose::Mask;
  if (mentions(type, {"gather", "embedding"})) return is_matrix_shaped(tensor) ? Purpose::Embedding : Purpose::Unknown;
  if (node.category == Category::Normalization && mentions(port, {"var"})) return Purpose::Variance;
  if (node.category == Category::Normalization && mentions(port, {"mean"})) return Purpose::RunningMean;
  if (node.category != Category::Layer) return Purpose::Unknown;
  if (mentions(port, {"embedding"}) && is_matrix_shaped(tensor)) return Purpose::Embedding;
  if (mentions(port, {"initial", "state"})) return Purpose::MayBeZero;
  const bool is_recurrent_bias = port_name == "B" && (node.type == "LSTM" || node.type == "GRU" || node.type == "RNN");
  if (mentions(port, {"bias"}) || is_recurrent_bias) return Purpose::Bias;
  return is_matrix_shaped(tensor) ? Purpose::Matrix : Purpose::Unknown;
}

// An output layer has a row for each token too, and is often a copy of the embedding. Layers that compute an embedding
// have no unused rows.
bool is_named_as_table(std::string_view name) {
  if (mentions(name, {"proj", "linear", "dense", ".fc", ".conv", "mlp", "patch_emb", "time_emb", "timestep"}))
    return false;
  return mentions(name, {"embed", "embd", "wte.", "wpe.", "shared.weight", "lm_head"}) || name == "output.weight";
}

Purpose purpose_by_name(const Tensor& tensor) {
  const std::string name = name_of(tensor);
  if (mentions(last_word(name), {"running_var", "moving_variance"})) return Purpose::Variance;
  if (mentions(last_word(name), {"running_mean", "moving_mean"})) return Purpose::RunningMean;
  if (mentions(last_word(name), {"mask", "min_val", "max_val"})) return Purpose::Mask;
  if (is_named_as_adapter_output(name) || mentions(name, {"token_type", "lora_embedding_a", "relative_attention_bias"}))
    return Purpose::MayBeZero;
  if (mentions(last_word(name), {"bias"})) return Purpose::Bias;
  if (!is_matrix_shaped(tensor)) return Purpose::Unknown;
  return is_named_as_table(name) ? Purpose::Embedding : Purpose::Matrix;
}

}  // namespace

Purpose purpose_of(const Model& model, const Tensor& tensor) {
  const Purpose named = purpose_by_name(tensor);
  if (tensor.used_by.empty() || named == Purpose::MayBeZero) return named;
  bool may_feed_a_layer = false;
  for (const Use& use : tensor.used_by) {
    const Node& node = model.graphs[use.graph].nodes[use.node];
    const Purpose purpose = purpose_of_use(node, node.inputs[use.port].name, tensor);
    if (purpose != Purpose::Unknown) return purpose;
    may_feed_a_layer = may_feed_a_layer || node.category == Category::Custom;
  }
  // A constant that no layer reads is a weight only if its name says so.
  const bool is_guess = named == Purpose::Matrix || named == Purpose::Embedding;
  return is_guess && !may_feed_a_layer && !is_named_as_weight(tensor) ? Purpose::Unknown : named;
}

bool is_named_as_weight(const Tensor& tensor) { return mentions(last_word(name_of(tensor)), {"weight", "kernel"}); }

bool is_named_as_gain(const Tensor& tensor) {
  const std::string name = name_of(tensor);
  return tensor.shape.size() == 1 && mentions(last_word(name), {"weight", "gamma"}) &&
         mentions(name, {"norm", "ln_", "bn"});
}

bool is_named_as_scale(const Tensor& tensor) {
  const std::string word = lower_case(last_word(tensor.name));
  return mentions(word, {"scale", "absmax"}) && !mentions(word, {"zero", "zp"});
}

bool is_adapter_output(const Tensor& tensor) { return is_named_as_adapter_output(name_of(tensor)); }

std::size_t output_axis(const Model& model, const Tensor& tensor) {
  for (const Use& use : tensor.used_by) {
    const Node& node = model.graphs[use.graph].nodes[use.node];
    if (mentions(lower_case(node.type), {"depthwise", "matmul"}) && tensor.shape.back() > 1)
      return tensor.shape.size() - 1;
  }
  return static_cast<std::size_t>(
      std::find_if(tensor.shape.begin(), tensor.shape.end(), [](auto size) { return size > 1; }) -
      tensor.shape.begin());
}

}  // namespace weighbridge
