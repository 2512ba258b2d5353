#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "analysis/diff/pair.h"

namespace weighbridge::diff {

// The tensors of one model that take part, and which of them are spoken for.
class Inventory {
 public:
  enum class State : std::uint8_t {
    LeftOut,  // Ignored, text, or the source of a derived tensor.
    Free,
    Paired,
    Folded,  // Into another tensor's pair.
  };

  Inventory(const Model& model, std::span<const std::string> ignored_globs);

  const Model& model() const { return model_; }
  const Tensor& tensor(std::size_t index) const { return model_.tensors[index]; }
  Operand operand(std::size_t index) const { return {index, &tensor(index)}; }
  State state(std::size_t index) const { return states_[index]; }
  void set_state(std::size_t index, State state) { states_[index] = state; }
  bool has(State state) const;
  std::vector<std::size_t> in_state(State state) const;
  // The weights in that state that have values to compare.
  std::vector<Operand> weights(State state) const;

  std::optional<std::size_t> find(std::string_view name);
  // The vector of `channels` values that is added after `weight`, by its name or its operator.
  std::optional<std::size_t> bias_of(std::size_t weight, std::uint64_t channels);

 private:
  void build_indices();

  const Model& model_;
  std::vector<State> states_;
  boost::unordered_flat_map<std::string_view, std::size_t> by_name_;
  boost::unordered_flat_map<const Node*, std::size_t> bias_by_layer_;
};

// The last operator with weights of its own that reads `tensor`, or null.
const Node* layer_of(const Model& model, const Tensor& tensor);

// The state of the search for pairs. Each stage takes from the tensors that are still free.
struct Pairing {
  // What to know a tensor by; empty for nothing.
  using KeyOf = std::function<std::string(Which side, const Tensor& tensor)>;

  struct Proposal {
    std::size_t a;
    std::size_t b;
    MatchedBy matched_by;
  };

  Inventory a;
  Inventory b;
  std::vector<Pair> pairs;
  std::vector<Proposal> last_resorts;  // For tensors that nothing else pairs.

  Inventory& side(Which which) { return which == Which::A ? a : b; }
  const Inventory& side(Which which) const { return which == Which::A ? a : b; }
  bool has_free_on_both_sides() const;

  Pair& add(const Operand& of_a, const Operand& of_b, MatchedBy matched_by);
  Pair& add(const Proposal& proposal) { return add(a.operand(proposal.a), b.operand(proposal.b), proposal.matched_by); }
  // Frees the tensors that are then in no pair.
  void remove_if(const std::function<bool(const Pair&)>& is_removed);

  // Free tensors with a key that one tensor of each side has, in the order of A.
  std::vector<Proposal> with_equal_keys(MatchedBy matched_by, const KeyOf& key_of) const;
};

// The stages, in their order.
void pair_by_rules(Pairing& pairing, std::span<const std::string> rules);
void pair_by_names(Pairing& pairing);
void pair_by_position(Job& job, Pairing& pairing);
void pair_by_content(Job& job, Pairing& pairing, std::size_t least_rank);
void pair_sections(Job& job, Pairing& pairing, std::size_t least_rank);
// A free weight may be a second copy of a paired one: a tied head, or equal constants that an exporter merged.
void pair_copies(Job& job, Pairing& pairing);

}  // namespace weighbridge::diff
