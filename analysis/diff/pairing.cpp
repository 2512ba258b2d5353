#include "analysis/diff/pairing.h"

#include <algorithm>
#include <deque>

#include "analysis/names.h"
#include "decoders/name_map.h"
#include "decoders/roles.h"

namespace weighbridge::diff {

using State = Inventory::State;

Inventory::Inventory(const Model& model, std::span<const std::string> ignored_globs)
    : model_(model), states_(model.tensors.size(), State::Free) {
  for (std::size_t index = 0; index < states_.size(); ++index) {
    const Tensor& entry = tensor(index);
    const bool is_text = !entry.values && entry.unavailable.empty();
    const bool is_ignored = std::any_of(ignored_globs.begin(), ignored_globs.end(),
                                        [&](const std::string& glob) { return matches_glob(glob, entry); });
    if (is_text || is_ignored) states_[index] = State::LeftOut;
    for (const std::size_t source : entry.derived_from) states_[source] = State::LeftOut;
  }
}

bool Inventory::has(State state) const { return std::ranges::find(states_, state) != states_.end(); }

std::vector<std::size_t> Inventory::in_state(State state) const {
  std::vector<std::size_t> indices;
  for (std::size_t index = 0; index < states_.size(); ++index) {
    if (states_[index] == state) indices.push_back(index);
  }
  return indices;
}

std::vector<Operand> Inventory::weights(State state) const {
  std::vector<Operand> operands;
  for (const std::size_t index : in_state(state)) {
    const Tensor& entry = tensor(index);
    const bool is_weight = is_trained(model_, tensor(entry.alias_of.value_or(index))) || is_trained(model_, entry);
    if (is_weight && entry.values && entry.count > 0) operands.push_back(operand(index));
  }
  return operands;
}

void Inventory::build_indices() {
  if (!by_name_.empty()) return;
  for (std::size_t index = 0; index < states_.size(); ++index) {
    const Tensor& entry = tensor(index);
    if (states_[index] == State::LeftOut || !entry.values) continue;
    by_name_.emplace(own_name(entry), index);
    const Node* layer = layer_of(model_, entry);
    const bool is_bias = entry.role != Role::Scale && entry.role != Role::Other && squeezed(entry.shape).size() == 1;
    if (layer != nullptr && is_bias) bias_by_layer_.emplace(layer, index);
  }
}

std::optional<std::size_t> Inventory::find(std::string_view name) {
  build_indices();
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<std::size_t> Inventory::bias_of(std::size_t weight, std::uint64_t channels) {
  build_indices();
  std::optional<std::size_t> bias;
  const auto of_layer = bias_by_layer_.find(layer_of(model_, tensor(weight)));
  if (of_layer != bias_by_layer_.end()) bias = of_layer->second;
  for (const std::string_view word : {"weights", "weight", "depthwise_kernel", "kernel"}) {
    std::string name = own_name(tensor(weight));
    const std::size_t at = name.rfind(word);
    if (!bias && at != std::string::npos) bias = find(name.replace(at, word.size(), "bias"));
  }
  return bias && tensor(*bias).count == channels ? bias : std::nullopt;
}

const Node* layer_of(const Model& model, const Tensor& tensor) {
  for (auto use = tensor.used_by.rbegin(); use != tensor.used_by.rend(); ++use) {
    const Node& node = model.graphs[use->graph].nodes[use->node];
    if (node.category == Category::Layer || node.category == Category::Normalization) return &node;
  }
  return nullptr;
}

bool Pairing::has_free_on_both_sides() const { return a.has(State::Free) && b.has(State::Free); }

Pair& Pairing::add(const Operand& of_a, const Operand& of_b, MatchedBy matched_by) {
  a.set_state(of_a.index, State::Paired);
  b.set_state(of_b.index, State::Paired);
  return pairs.emplace_back(Pair{of_a, of_b, matched_by});
}

void Pairing::remove_if(const std::function<bool(const Pair&)>& is_removed) {
  if (std::ranges::none_of(pairs, is_removed)) return;
  const auto mark_all = [&](State state) {
    for (const Pair& pair : pairs) {
      a.set_state(pair.a.index, state);
      b.set_state(pair.b.index, state);
    }
  };
  mark_all(State::Free);
  std::erase_if(pairs, is_removed);
  mark_all(State::Paired);
}

std::vector<Pairing::Proposal> Pairing::with_equal_keys(MatchedBy matched_by, const KeyOf& key_of) const {
  if (!has_free_on_both_sides()) return {};
  struct Holders {
    std::size_t index;
    std::size_t count = 0;
    std::size_t claims = 0;
  };
  const std::vector<std::size_t> free_in_b = b.in_state(State::Free);
  std::deque<std::string> keys;
  NameMap<Holders> in_b;
  in_b.reserve(free_in_b.size());
  for (const std::size_t index : free_in_b) {
    std::string key = key_of(Which::B, b.tensor(index));
    if (!key.empty()) ++in_b.add(keys.emplace_back(std::move(key)), {index}).first.count;
  }
  if (in_b.empty()) return {};
  std::vector<std::pair<std::size_t, const Holders*>> claims;
  std::size_t guess = 0;
  for (const std::size_t index : a.in_state(State::Free)) {
    Holders* holders = in_b.find(key_of(Which::A, a.tensor(index)), guess);
    if (holders == nullptr) continue;
    ++holders->claims;
    claims.emplace_back(index, holders);
  }
  std::vector<Proposal> proposals;
  for (const auto& [index, holders] : claims) {
    if (holders->count == 1 && holders->claims == 1) proposals.push_back({index, holders->index, matched_by});
  }
  return proposals;
}

}  // namespace weighbridge::diff
