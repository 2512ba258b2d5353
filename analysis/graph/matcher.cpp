#include "analysis/graph/matcher.h"

#include <algorithm>

#include "analysis/graph/condition.h"
#include "analysis/graph/tokens.h"
#include "analysis/graph/wiring.h"

namespace weighbridge {
namespace {

constexpr std::size_t kAnyLayer = SIZE_MAX;

// The repeat counts of the ranges that a program is inside, as one number. 0 is outside them all.
class RepeatCounts {
 public:
  struct Entry {
    std::size_t outer;
    std::uint64_t count;
  };

  std::size_t id_of(std::size_t outer, std::uint64_t count) {
    const auto [known, is_new] = ids_.try_emplace({outer, count}, entries_.size() + 1);
    if (is_new) entries_.push_back({outer, count});
    return known->second;
  }
  Entry operator[](std::size_t id) const { return entries_[id - 1]; }

 private:
  std::map<std::pair<std::size_t, std::uint64_t>, std::size_t> ids_;
  std::vector<Entry> entries_;
};

struct Thread {
  std::size_t instruction;
  std::size_t input;
  std::size_t repeats;

  auto operator<=>(const Thread&) const = default;
};

// The thread to try first goes last.
void push_loop(const Instruction& loop, const Thread& thread, RepeatCounts& counts, std::vector<Thread>& pending) {
  const auto [outer, count] = counts[thread.repeats];
  if (count >= loop.from) pending.push_back({loop.target, thread.input, outer});
  if (count >= loop.to) return;
  // Without an upper bound all counts from the lower one on are alike, which keeps the states few.
  const std::uint64_t next = loop.to == kUnbounded ? std::min(count + 1, loop.from) : count + 1;
  pending.push_back({thread.instruction + 1, thread.input, counts.id_of(outer, next)});
}

}  // namespace

bool has_type(const Node& node, std::string_view type) {
  return std::equal(type.begin(), type.end(), node.type.begin(), node.type.end(),
                    [](char wanted, char found) { return wanted == (is_id_character(found) ? found : '_'); });
}

Matcher::Matcher(const Graph& graph, const std::vector<LayerPattern>& pattern,
                 const std::set<std::string>& custom_types, StepBudget& steps)
    : graph_(graph),
      pattern_(pattern),
      custom_types_(custom_types),
      steps_(steps),
      producers_(producers_of(graph)),
      is_constant_(graph.values.size()),
      uses_(graph.nodes.size()),
      is_source_(graph.nodes.size()) {
  const auto use = [&](std::size_t value, std::uint64_t times) {
    if (producers_[value] != kNoNode) uses_[producers_[value]] += times;
  };
  for (std::size_t value = 0; value < graph.values.size(); ++value) {
    const std::size_t producer = producers_[value];
    is_constant_[value] =
        graph.values[value].tensor || (producer != kNoNode && graph.nodes[producer].category == Category::Constant);
    use(value, graph.values[value].nested_uses);
  }
  for (const Node& node : graph.nodes) for_each_value(node.inputs, [&](std::size_t value) { use(value, 1); });
  for (const std::size_t value : graph.outputs) use(value, 2);
  for (const std::size_t value : graph.inputs) {
    if (producers_[value] != kNoNode) is_source_[producers_[value]] = true;
  }
}

std::optional<MatchTree> Matcher::match(std::size_t root) {
  if (!has_type(graph_.nodes[root], pattern_[0].type)) return std::nullopt;
  known_.clear();
  return match_layer(0, root) ? std::optional(tree_of(0, root)) : std::nullopt;
}

std::vector<std::size_t> Matcher::visible_inputs(std::size_t node) {
  std::vector<std::size_t> inputs;
  std::uint64_t all = graph_.nodes[node].inputs.size();
  for_each_value(graph_.nodes[node].inputs, [&](std::size_t value) {
    ++all;
    if (!is_constant_[value]) inputs.push_back(value);
  });
  steps_.spend_on_text(all);
  return inputs;
}

bool Matcher::can_absorb(std::size_t index, bool is_root) {
  const Node& node = graph_.nodes[index];
  const bool is_structure =
      is_source_[index] || node.type == "input" || node.type == "output" || node.type == "template";
  return !is_structure && (is_root || uses_[index] == 1) && !custom_types_.contains(node.type) &&
         member(node.details, "members").is_null();
}

const std::optional<Matcher::Choices>& Matcher::match_layer(std::size_t layer, std::size_t node) {
  const auto [known, is_new] = known_.try_emplace({layer, node});
  if (!is_new) return known->second;
  const LayerPattern& wanted = pattern_[layer];
  steps_.spend();
  steps_.spend_on_text(wanted.type.size());
  if (has_type(graph_.nodes[node], wanted.type) && (!wanted.absorbs || can_absorb(node, layer == 0)) &&
      (!wanted.condition || holds(*wanted.condition, graph_.nodes[node], steps_))) {
    known->second = wanted.inputs.empty() ? Choices() : match_inputs(wanted.inputs, visible_inputs(node));
  }
  return known->second;
}

// Backtracks on a stack of its own, since a node may have any number of inputs. A choice that failed once fails again,
// so none is tried twice.
std::optional<Matcher::Choices> Matcher::match_inputs(const std::vector<Instruction>& program,
                                                      const std::vector<std::size_t>& inputs) {
  using Op = Instruction::Op;
  Choices choices(inputs.size());
  RepeatCounts counts;
  std::set<Thread> tried;
  for (std::vector<Thread> pending = {{0, 0, 0}}; !pending.empty();) {
    const Thread thread = pending.back();
    pending.pop_back();
    const auto& [at, input, repeats] = thread;
    if (at == program.size()) {
      if (input == inputs.size()) return choices;
      continue;
    }
    steps_.spend();
    const Instruction& instruction = program[at];
    if ((instruction.op == Op::Fork || instruction.op == Op::Loop) && !tried.insert(thread).second) continue;
    switch (instruction.op) {
      case Op::Any:
      case Op::Layer:
        if (input == inputs.size()) break;
        choices[input] = instruction.op == Op::Any ? kAnyLayer : instruction.target;
        if (const std::size_t node = producers_[inputs[input]];
            instruction.op == Op::Any || (node != kNoNode && match_layer(instruction.target, node))) {
          pending.push_back({at + 1, input + 1, repeats});
        }
        break;
      case Op::Fork:
        pending.insert(pending.end(), {{instruction.target, input, repeats}, {at + 1, input, repeats}});
        break;
      case Op::Jump: pending.push_back({instruction.target, input, repeats}); break;
      case Op::Enter: pending.push_back({at + 1, input, counts.id_of(repeats, 0)}); break;
      case Op::Loop: push_loop(instruction, thread, counts, pending); break;
    }
  }
  return std::nullopt;
}

MatchTree Matcher::tree_of(std::size_t layer, std::size_t node) {
  MatchTree tree{node};
  const Choices& choices = *known_.at({layer, node});
  const std::vector<std::size_t> inputs = visible_inputs(node);
  for (std::size_t i = 0; i < choices.size(); ++i) {
    if (choices[i] == kAnyLayer || !pattern_[choices[i]].absorbs) continue;
    tree.feeding.emplace(inputs[i], tree_of(choices[i], producers_[inputs[i]]));
  }
  return tree;
}

}  // namespace weighbridge
