#include "analysis/graph/fuse.h"

#include <algorithm>
#include <array>
#include <utility>

#include "analysis/graph/condition.h"
#include "analysis/graph/matcher.h"
#include "analysis/graph/wiring.h"

namespace weighbridge {
namespace {

// Builds the node that replaces a match, taking what it needs out of the absorbed nodes.
class Fusion {
 public:
  Fusion(Graph& graph, const Matcher& matcher, std::vector<bool>& keep)
      : graph_(graph), matcher_(matcher), keep_(keep) {}

  void replace(const MatchTree& match, const std::string& type) {
    absorb(match);
    Node& root = graph_.nodes[match.node];
    fused_.name = std::move(root.name);
    fused_.type = type.empty() ? "fused" + joined_types_ : type;
    fused_.category = root.category;
    fused_.outputs = std::move(root.outputs);
    fused_.details = std::move(root.details);
    std::erase_if(fused_.details, [](const auto& detail) { return detail.first == "defaulted"; });
    fused_.details.emplace_back("members", std::move(members_));
    root = std::move(fused_);
    keep_[match.node] = true;
  }

 private:
  void absorb(const MatchTree& match) {
    Node& node = graph_.nodes[match.node];
    Value::List input_names;
    std::vector<std::size_t> own_ports;
    for (const Port& port : node.inputs) {
      bool is_open = false;  // The last port of the fused node stands for this one.
      for (const std::size_t value : port.values) {
        if (!matcher_.is_constant(value)) input_names.emplace_back(graph_.values[value].name);
        if (const auto inner = match.feeding.find(value); inner != match.feeding.end()) {
          absorb(inner->second);
          is_open = false;
          continue;
        }
        if (!std::exchange(is_open, true)) {
          own_ports.push_back(fused_.inputs.size());
          fused_.inputs.push_back({port.name, {}});
        }
        fused_.inputs.back().values.push_back(value);
      }
    }
    const std::string prefix = fmt::format("_{}_", members_.size());
    for (const std::size_t port : own_ports) fused_.inputs[port].name.insert(0, prefix);
    take_contents(node, prefix);
    Value::Map entry = {{"name", node.name}, {"type", node.type}};
    entry.emplace_back("inputs", std::move(input_names));
    members_.emplace_back(std::move(entry));
    joined_types_ += "_" + node.type;
    keep_[match.node] = false;
  }

  void take_contents(Node& node, const std::string& prefix) {
    if (!node.activation.empty() && member(node.attributes, kActivationParameter).is_null()) {
      node.attributes.emplace_back(kActivationParameter, activation_parameter(node));
    }
    for (auto& [name, value] : node.attributes) fused_.attributes.emplace_back(prefix + name, std::move(value));
    for (const Branch& branch : node.branches) fused_.branches.push_back({prefix + branch.name, branch.graph});
    for (std::string& problem : node.problems) fused_.problems.push_back(std::move(problem));
  }

  Graph& graph_;
  const Matcher& matcher_;
  std::vector<bool>& keep_;
  Node fused_;
  Value::List members_;
  std::string joined_types_;
};

std::uint64_t apply(const Syntax& rule, const std::vector<LayerPattern>& pattern, const FuseOptions& options,
                    StepBudget& steps, Graph& graph) {
  if (std::none_of(graph.nodes.begin(), graph.nodes.end(),
                   [&](const Node& node) { return has_type(node, pattern[0].type); })) {
    return 0;
  }
  steps.spend(graph.nodes.size() / 8);  // Sorting a graph is work too.
  const std::vector<std::size_t> order = canonical_order(graph);
  Matcher matcher(graph, pattern, options.custom_types, steps);
  std::vector<bool> keep(graph.nodes.size(), true);
  std::uint64_t fusions = 0;
  for (auto node = order.rbegin(); node != order.rend(); ++node) {
    const std::optional<MatchTree> match = keep[*node] ? matcher.match(*node) : std::nullopt;
    if (!match) continue;
    steps.spend_on_text(rule.literal.size());
    Fusion(graph, matcher, keep).replace(*match, rule.literal);
    ++fusions;
  }
  keep_nodes(graph, keep);
  return fusions;
}

}  // namespace

std::string_view RuleResult::status_name() const {
  constexpr std::array<std::string_view, 3> kNames = {"Success", "OutOfScope", "Failure"};
  return kNames[static_cast<std::size_t>(status)];
}

std::pair<std::size_t, std::size_t> RuleResult::line_and_column() const {
  const std::string_view before = std::string_view(source.text).substr(0, rule.error->offset);
  const auto breaks = static_cast<std::size_t>(std::count(before.begin(), before.end(), '\n'));
  return {source.line + breaks, breaks == 0 ? source.column + before.size() : before.size() - before.rfind('\n')};
}

std::vector<RuleResult> fuse_graphs(std::vector<Graph>& graphs, std::vector<RuleText> rules, const FuseOptions& options,
                                    const Job& job) {
  if (rules.size() > kMaxRules) fail(Failure::OverLimit, "a request may have at most {} rules", kMaxRules);
  for (Graph& graph : graphs) {
    for (Node& node : graph.nodes) {
      if (options.custom_types.contains(node.type)) node.category = Category::Custom;
    }
  }
  StepBudget steps;
  std::vector<RuleResult> results;
  for (RuleText& text : rules) {
    job.stop_if_cancelled();
    RuleResult& result = results.emplace_back(RuleResult{std::move(text)});
    result.rule = parse_rule(result.source.text);
    if (result.rule.error) {
      result.status = RuleResult::Status::Failure;
    } else if (!result.rule.scope.admits(options.format)) {
      result.status = RuleResult::Status::OutOfScope;
    } else {
      const std::vector<LayerPattern> pattern = compile_pattern(result.rule.tree);
      for (Graph& graph : graphs) result.fusions += apply(result.rule.tree, pattern, options, steps, graph);
    }
  }
  return results;
}

}  // namespace weighbridge
