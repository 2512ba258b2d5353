// Pairs by names: equal ones, then those that a converter is known to make of one another.
#include <algorithm>

#include "analysis/diff/naming.h"
#include "analysis/diff/pairing.h"
#include "decoders/roles.h"

namespace weighbridge::diff {
namespace {

using State = Inventory::State;
using Proposals = std::vector<Pairing::Proposal>;

constexpr std::size_t kLongestPrefix = 4;  // In words, as in base_model.model.

bool has_equal_counts(const Pairing& pairing, const Pairing::Proposal& proposal) {
  return pairing.a.tensor(proposal.a).count == pairing.b.tensor(proposal.b).count;
}

// Tensors of different sizes may yet turn out to be fused or split.
void accept(Pairing& pairing, const Proposals& proposals) {
  for (const auto& proposal : proposals) {
    has_equal_counts(pairing, proposal) ? void(pairing.add(proposal)) : pairing.last_resorts.push_back(proposal);
  }
}

std::size_t anonymous_weights(const Inventory& side) {
  const std::vector<Operand> weights = side.weights(State::Free);
  return std::count_if(weights.begin(), weights.end(),
                       [](const Operand& weight) { return is_anonymous(own_name(*weight.tensor)); });
}

// Names from a counter mean the same only when both models were numbered alike.
bool are_numbered_alike(const Pairing& pairing, const Proposals& anonymous) {
  const std::size_t agreeing = std::count_if(anonymous.begin(), anonymous.end(), [&](const auto& proposal) {
    return has_equal_counts(pairing, proposal) && is_trained(pairing.a.model(), pairing.a.tensor(proposal.a));
  });
  return 10 * agreeing >= 9 * std::min(anonymous_weights(pairing.a), anonymous_weights(pairing.b));
}

void pair_equal_names(Pairing& pairing) {
  Proposals anonymous;
  const auto name_of = [](Which, const Tensor& tensor) { return "=" + own_name(tensor); };  // A name may be empty.
  // Derived tensors may share a logical name, but never their own.
  const auto unique_name_of = [](Which, const Tensor& tensor) {
    return tensor.logical_name.empty() ? "" : tensor.name;
  };
  for (const auto& proposal : pairing.with_equal_keys(MatchedBy::Name, name_of)) {
    is_anonymous(own_name(pairing.a.tensor(proposal.a))) ? anonymous.push_back(proposal) : void(pairing.add(proposal));
  }
  if (!anonymous.empty() && !are_numbered_alike(pairing, anonymous)) {
    std::copy_if(anonymous.begin(), anonymous.end(), std::back_inserter(pairing.last_resorts),
                 [&](const auto& proposal) { return has_equal_counts(pairing, proposal); });
    return;
  }
  accept(pairing, anonymous);
  accept(pairing, pairing.with_equal_keys(MatchedBy::Name, unique_name_of));
}

// Empty unless at least two words are left.
std::string without_words(const std::string& plain, std::size_t words) {
  std::size_t start = 0;
  for (std::size_t word = 0; word < words; ++word) {
    start = plain.find('.', start);
    if (start++ == std::string::npos) return "";
  }
  const bool drops_a_number = plain.find_first_of("0123456789") < start;
  return words == 0 || (!drops_a_number && plain.find('.', start) != std::string::npos) ? plain.substr(start) : "";
}

// For each tensor of a model, a plain name or none.
using Names = std::vector<std::string>;

// Equal names, then those that are equal but for a prefix on one side, such as "model." or "state_dict.".
void pair_with_prefixes(Pairing& pairing, MatchedBy matched_by, const Names& of_a, const Names& of_b) {
  const auto pair_dropping = [&](std::size_t from_a, std::size_t from_b) {
    accept(pairing, pairing.with_equal_keys(matched_by, [&](Which side, const Tensor& tensor) {
      const auto index = static_cast<std::size_t>(&tensor - pairing.side(side).model().tensors.data());
      return side == Which::A ? without_words(of_a[index], from_a) : without_words(of_b[index], from_b);
    }));
  };
  pair_dropping(0, 0);
  for (std::size_t words = 1; words <= kLongestPrefix; ++words) {
    pair_dropping(words, 0);
    pair_dropping(0, words);
  }
}

Names plain_names(const Inventory& side) {
  Names names(side.model().tensors.size());
  for (const std::size_t index : side.in_state(State::Free)) {
    const std::string& name = own_name(side.tensor(index));
    if (!is_anonymous(name)) names[index] = plain_name(name);
  }
  return names;
}

// PyTorch's exporter names a node by its module's path: /encoder/layer.0/fc/MatMul. Inside a Sequential or a
// ModuleList it repeats the container: /features/features.0/Conv.
std::string module_of(std::string_view node_name) {
  if (!node_name.starts_with('/')) return "";
  std::string path;
  std::string_view previous;
  for (std::size_t start = 1, end = 0; (end = node_name.find('/', start)) != node_name.npos; start = end + 1) {
    const std::string_view step = node_name.substr(start, end - start);
    const bool repeats =
        !previous.empty() && step.starts_with(previous) && step.substr(previous.size()).starts_with('.');
    path.append(repeats ? step.substr(previous.size() + 1) : step).append(".");
    previous = step;
  }
  return path;
}

// For each value that a named bias is added to, that bias's module.
boost::unordered_flat_map<const GraphValue*, std::string> modules_by_bias(const Model& model) {
  boost::unordered_flat_map<const GraphValue*, std::string> modules;
  for (const Tensor& tensor : model.tensors) {
    const std::string& name = own_name(tensor);
    if (!name.ends_with(".bias") || tensor.used_by.empty()) continue;
    const Use& use = tensor.used_by.back();
    const Graph& graph = model.graphs[use.graph];
    const Node& node = graph.nodes[use.node];
    if (node.type != "Add" || node.inputs.size() != 2) continue;
    for (const std::size_t value : node.inputs[1 - use.port].values) {
      modules.emplace(&graph.values[value], name.substr(0, name.size() - std::string_view("bias").size()));
    }
  }
  return modules;
}

// Gives anonymous weights the names that their operators imply. Returns whether there were any.
bool add_implied_names(const Inventory& side, Names& names) {
  const Model& model = side.model();
  if (model.format != "onnx") return false;
  const auto by_bias = modules_by_bias(model);
  bool has_added = false;
  for (const Operand& weight : side.weights(State::Free)) {
    if (!names[weight.index].empty() || weight.tensor->used_by.empty()) continue;
    const Use& use = weight.tensor->used_by.back();
    const Graph& graph = model.graphs[use.graph];
    const Node& node = graph.nodes[use.node];
    const bool is_layer = node.type.starts_with("MatMul") || node.type.starts_with("Conv") || node.type == "Gemm";
    if (!is_layer || use.port == 0 || node.outputs.empty() || node.outputs.front().values.empty()) continue;
    const auto named = by_bias.find(&graph.values[node.outputs.front().values.front()]);
    const std::string module = named != by_bias.end() ? named->second : module_of(node.name);
    if (module.empty()) continue;
    names[weight.index] = plain_name(module + (use.port == 1 ? "weight" : "bias"));
    has_added = true;
  }
  return has_added;
}

void pair_with_gguf(Pairing& pairing, Which gguf) {
  for (int pass = 0; pass < kGgufNamePasses; ++pass) {
    accept(pairing, pairing.with_equal_keys(MatchedBy::NameMap, [&](Which side, const Tensor& tensor) {
      return side == gguf ? tensor.name : gguf_name(own_name(tensor), pass);
    }));
  }
}

// A model without an output head uses its token embedding for one, so that is what the other's head must equal.
void pair_tied_head(Pairing& pairing, Which with_head) {
  const auto find_as = [](const Inventory& side, State state, std::string_view wanted) -> std::optional<Operand> {
    for (const Operand& weight : side.weights(state)) {
      const std::string& name = own_name(*weight.tensor);
      if (weight.tensor->shape.size() == 2 && (name == wanted || gguf_name(name, 0) == wanted)) return weight;
    }
    return std::nullopt;
  };
  const auto head = find_as(pairing.side(with_head), State::Free, "output.weight");
  if (!head) return;
  const Inventory& other = pairing.side(opposite(with_head));
  const auto embedding = find_as(other, State::Paired, "token_embd.weight");
  const std::vector<Operand> free = other.weights(State::Free);
  const bool may_have_head =
      std::any_of(free.begin(), free.end(), [&](const Operand& weight) { return weight.count() == head->count(); });
  if (!embedding || may_have_head || embedding->tensor->shape != head->tensor->shape) return;
  with_head == Which::A ? pairing.add(*head, *embedding, MatchedBy::Tied)
                        : pairing.add(*embedding, *head, MatchedBy::Tied);
}

}  // namespace

void pair_by_names(Pairing& pairing) {
  pair_equal_names(pairing);
  if (pairing.has_free_on_both_sides()) {
    for (const Which side : {Which::A, Which::B}) {
      if (pairing.side(side).model().format == "gguf") pair_with_gguf(pairing, side);
    }
    Names of_a = plain_names(pairing.a);
    Names of_b = plain_names(pairing.b);
    pair_with_prefixes(pairing, MatchedBy::NameMap, of_a, of_b);
    const bool a_has_more = add_implied_names(pairing.a, of_a);
    if (add_implied_names(pairing.b, of_b) || a_has_more) pair_with_prefixes(pairing, MatchedBy::Graph, of_a, of_b);
  }
  if (pairing.pairs.empty()) return;
  for (const Which side : {Which::A, Which::B}) pair_tied_head(pairing, side);
}

}  // namespace weighbridge::diff
