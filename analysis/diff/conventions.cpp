#include "analysis/diff/conventions.h"

#include <algorithm>

#include "analysis/diff/naming.h"

namespace weighbridge::diff {
namespace {

// What llama.cpp's converter does to a Hugging Face checkpoint, by general.architecture.
struct Architecture {
  std::string_view name;
  bool permutes_heads = false;
  bool adds_one_to_norms = false;
  bool transposes = false;  // Its Conv1D weights are [in, out].
};

constexpr Architecture kArchitectures[] = {
    {.name = "llama", .permutes_heads = true},
    {.name = "granite", .permutes_heads = true},
    {.name = "granitemoe", .permutes_heads = true},
    {.name = "minicpm", .permutes_heads = true},
    {.name = "internlm2", .permutes_heads = true},
    {.name = "olmo", .permutes_heads = true},
    {.name = "baichuan", .permutes_heads = true},
    {.name = "gemma", .adds_one_to_norms = true},
    {.name = "gemma2", .adds_one_to_norms = true},
    {.name = "gemma3", .adds_one_to_norms = true},
    {.name = "nemotron", .adds_one_to_norms = true},
    {.name = "gpt2", .transposes = true},
    {.name = "qwen2"},
    {.name = "qwen2moe"},
    {.name = "qwen3"},
    {.name = "qwen3moe"},
    {.name = "phi3"},
    {.name = "olmoe"},
    {.name = "llama4"},
    {.name = "bert"},
};

const Architecture* find_architecture(std::string_view name) {
  const auto* found = std::find_if(std::begin(kArchitectures), std::end(kArchitectures),
                                   [&](const Architecture& row) { return row.name == name; });
  return found == std::end(kArchitectures) ? nullptr : found;
}

bool is_checkpoint(const Model& model) { return model.format == "safetensors" || model.format == "pytorch"; }

std::string architecture_of(const Model& model) {
  const std::string* name = member(model.metadata, "general.architecture").text();
  return name == nullptr ? "" : *name;
}

struct HeadKeys {
  std::string_view gguf;
  std::string_view config;
};
constexpr HeadKeys kQueryHeads = {"head_count", "num_attention_heads"};
constexpr HeadKeys kKeyHeads = {"head_count_kv", "num_key_value_heads"};

std::uint64_t declared_heads(const Model& model, const HeadKeys& keys) {
  const Value& count = model.format == "gguf"
                           ? member(model.metadata, fmt::format("{}.attention.{}", architecture_of(model), keys.gguf))
                           : member(model.metadata, "config")[keys.config];
  return static_cast<std::uint64_t>(std::max<std::int64_t>(count.integer().value_or(0), 0));
}

// Whether a layer's matrix is [in, out].
std::optional<bool> is_input_major(const Model& model, const Tensor& tensor) {
  if (is_checkpoint(model)) {
    const bool may_be_conv1d = mentions(tensor.name, {"c_attn", "c_proj", "c_fc"});
    return own_name(tensor).ends_with(".weight") && !may_be_conv1d ? std::optional(false) : std::nullopt;
  }
  std::optional<bool> result;
  for (const Use& use : tensor.used_by) {
    const Node& node = model.graphs[use.graph].nodes[use.node];
    if (node.category == Category::Quantization) continue;
    if (use.port != 1 || result) return std::nullopt;
    if (node.type == "MatMul" || node.type == "MatMulInteger") result = true;
    if (node.type == "Gemm") result = member(node.attributes, "transB").integer().value_or(0) == 0;
    if (node.type == "FULLY_CONNECTED") result = false;
    if (!result) return std::nullopt;
  }
  return result;
}

std::optional<Layout> first_of(const std::vector<Layout>& layouts, std::size_t index = 0) {
  return layouts.empty() ? std::nullopt : std::optional(layouts[index]);
}

}  // namespace

Conventions::Conventions(const Model& a, const Model& b) : a_(a), b_(b) {
  if ((a.format == "gguf") != (b.format == "gguf")) gguf_ = a.format == "gguf" ? Which::A : Which::B;
  if (gguf_) architecture_ = architecture_of(gguf_ == Which::A ? a : b);
  // A GGUF file's own counts come first: they are what its runtime will use.
  for (const Model* model : {gguf_ == Which::A ? &a : &b, gguf_ == Which::A ? &b : &a}) {
    if (query_heads_ > 0) break;
    query_heads_ = declared_heads(*model, kQueryHeads);
    key_heads_ = declared_heads(*model, kKeyHeads);
  }
  if (key_heads_ == 0) key_heads_ = query_heads_;
}

bool Conventions::is_hub_conversion(const Pair& pair) const {
  return gguf_ && is_checkpoint(gguf_ == Which::A ? b_ : a_) && pair.matched_by == MatchedBy::NameMap &&
         find_architecture(architecture_) != nullptr &&
         own_name(*pair.operand(opposite(*gguf_)).tensor) != pair.operand(*gguf_).tensor->name;
}

std::optional<Layout> Conventions::gguf_layout(const Pair& pair) const {
  const Architecture& architecture = *find_architecture(architecture_);
  const std::string& name = own_name(*pair.operand(opposite(*gguf_)).tensor);
  const Shape& a = pair.a.tensor->shape;
  const Shape& b = pair.b.tensor->shape;
  if (architecture.transposes && a.size() == 2 && mentions(name, {"c_attn", "c_proj", "c_fc"})) {
    return first_of(transpositions(a, b));
  }
  if (!architecture.permutes_heads || !mentions(name, {".q_proj.", ".k_proj."})) return Layout{};
  const std::vector<std::uint64_t> heads = head_counts(pair);
  return heads.empty() ? std::nullopt : first_of(head_permutations(a, b, heads.front()), gguf_ == Which::B ? 0 : 1);
}

std::optional<Layout> Conventions::layout_of(const Pair& pair) const {
  if (is_hub_conversion(pair)) return gguf_layout(pair);
  const Shape& shape = pair.a.tensor->shape;
  // Any other shape shows by itself which way round it is.
  const bool is_square = shape.size() == 2 && shape[0] == shape[1] && shape == pair.b.tensor->shape;
  if (!is_square || pair.a.section || pair.b.section || (a_.graphs.empty() && b_.graphs.empty())) return std::nullopt;
  const std::optional<bool> in_a = is_input_major(a_, *pair.a.tensor);
  const std::optional<bool> in_b = is_input_major(b_, *pair.b.tensor);
  if (!in_a || !in_b) return std::nullopt;
  if (in_a == in_b) return Layout{};
  // A parameter that keeps its name through an export was multiplied as it is.
  const bool has_kept_name = pair.matched_by == MatchedBy::Name && (is_checkpoint(a_) || is_checkpoint(b_));
  return has_kept_name ? std::nullopt : first_of(transpositions(shape, shape));
}

std::optional<bool> Conventions::adds_one(const Pair& pair) const {
  if (!is_hub_conversion(pair)) return std::nullopt;
  return find_architecture(architecture_)->adds_one_to_norms &&
         pair.operand(*gguf_).tensor->name.ends_with("norm.weight");
}

std::string Conventions::source() const {
  return find_architecture(architecture_) != nullptr ? fmt::format("llama.cpp's convention for {}", architecture_)
                                                     : "the operator that reads it";
}

std::vector<std::uint64_t> Conventions::head_counts(const Pair& pair) const {
  if (query_heads_ == 0) return {};
  for (const Operand* operand : {&pair.b, &pair.a}) {
    const Projection projection = projection_of(own_name(*operand->tensor));
    if (projection == Projection::Query) return {query_heads_};
    if (projection == Projection::Key) return {key_heads_};
  }
  return {};
}

std::optional<std::uint64_t> Conventions::contradicted_head_count(const Pair& pair) const {
  if (!is_hub_conversion(pair)) return std::nullopt;
  const std::vector<std::uint64_t> declared = head_counts(pair);
  if (declared.empty()) return std::nullopt;
  const bool is_query = projection_of(pair.operand(*gguf_).tensor->name) == Projection::Query;
  const std::uint64_t configured = declared_heads(gguf_ == Which::A ? b_ : a_, is_query ? kQueryHeads : kKeyHeads);
  return configured == 0 || configured == declared.front() ? std::nullopt : std::optional(configured);
}

std::vector<std::uint64_t> Conventions::head_counts() const {
  if (query_heads_ == 0) return {};
  return key_heads_ == query_heads_ ? std::vector{query_heads_} : std::vector{query_heads_, key_heads_};
}

}  // namespace weighbridge::diff
