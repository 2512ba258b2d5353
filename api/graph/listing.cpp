#include <algorithm>

#include "analysis/graph/wiring.h"
#include "api/graph/graph_answer.h"
#include "api/text.h"

namespace weighbridge {
namespace {

using Kind = TextTable::Column::Kind;

// Longer details are for the JSON.
constexpr std::size_t kMaxDetail = 200;

void append_item(std::string& list, std::string_view item) {
  if (!list.empty()) list += ", ";
  list += item;
}

std::string count_or_blank(std::uint64_t count) { return count == 0 ? "" : grouped_digits(count); }

std::string operator_table(const GraphAnswer& answer, std::size_t width) {
  struct Row {
    std::uint64_t nodes = 0;
    std::uint64_t parameters = 0;
  };
  std::map<std::string_view, Row> by_type;
  for (std::size_t graph = 0; graph < answer.graphs.size(); ++graph) {
    for (std::size_t node = 0; node < answer.weights[graph].size(); ++node) {
      Row& row = by_type[answer.graphs[graph].nodes[node].type];
      ++row.nodes;
      row.parameters += answer.weights[graph][node].parameters;
    }
  }
  std::vector<std::pair<std::string_view, Row>> rows(by_type.begin(), by_type.end());
  std::stable_sort(rows.begin(), rows.end(),
                   [](const auto& a, const auto& b) { return a.second.nodes > b.second.nodes; });
  TextTable table({{"operator", Kind::Name}, {"nodes", Kind::Number}, {"parameters", Kind::Number}});
  for (const auto& [type, row] : rows) {
    table.add_row({std::string(type), grouped_digits(row.nodes), count_or_blank(row.parameters)});
  }
  return table.render(width);
}

std::string value_lines(std::string_view title, const Graph& graph, const std::vector<std::size_t>& values) {
  std::string text;
  for (const std::size_t index : values) {
    const std::string type = type_text(graph.values[index]);
    text +=
        printable(fmt::format("  {} {}{}{}", title, graph.values[index].name, type.empty() ? "" : ": ", type)) + '\n';
  }
  return text;
}

std::string inputs_text(const Graph& graph, const Node& node) {
  std::string text;
  for_each_value(node.inputs, [&](std::size_t value) {
    if (!graph.values[value].tensor) append_item(text, graph.values[value].name);
  });
  for (const Branch& branch : node.branches) append_item(text, fmt::format("{}: graph {}", branch.name, branch.graph));
  return text;
}

std::string graph_text(const Graph& graph, std::size_t index, const std::vector<NodeWeights>& weights,
                       std::size_t width) {
  TextTable table({{"node", Kind::Name},
                   {"operator", Kind::Name},
                   {"reads", Kind::Name, 2},
                   {"output", Kind::Text, 1},
                   {"parameters", Kind::Number}});
  std::string problems;
  for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
    const Node& node = graph.nodes[i];
    for (const std::string& problem : node.problems) {
      problems += printable(fmt::format("problem in {:.200}: {}", node.name, problem)) + '\n';
    }
    if (node.category == Category::Constant) continue;  // They would bury the operators.
    const bool has_output = !node.outputs.empty() && !node.outputs[0].values.empty();
    table.add_row({node.name, operator_text(node), inputs_text(graph, node),
                   has_output ? type_text(graph.values[node.outputs[0].values[0]]) : "",
                   count_or_blank(weights[i].parameters)});
  }
  return fmt::format("\ngraph {}{}{}\n", index, graph.name.empty() ? "" : ": ", printable(graph.name)) +
         value_lines("input ", graph, graph.inputs) + value_lines("output", graph, graph.outputs) + '\n' +
         table.render(width) + problems;
}

void append_tree(const Value& tree, std::size_t depth, std::string& text) {
  const std::string literal = to_text(tree["literal"]);
  text += printable(fmt::format("{:{}}{}{}{}{}", "", 2 * depth, to_text(tree["kind"]), literal.empty() ? "" : " ",
                                literal, tree["flag"].flag() == true ? " !" : ""));
  text += '\n';
  for (const Value& child : *tree["children"].list()) append_tree(child, depth + 1, text);
}

std::string rule_text(const RuleResult& result, std::size_t number, bool shows_tree) {
  std::string text = fmt::format("rule {}: {}", number, result.status_name());
  if (result.status == RuleResult::Status::Success) text += fmt::format(", {} fused", grouped_digits(result.fusions));
  if (result.rule.error) text += " at " + printable(error_text(result));
  text += '\n';
  if (shows_tree && !result.rule.error) append_tree(tree_value(result.rule.tree), 1, text);
  return text;
}

std::string partition_table(const Value::List& partitions, std::size_t width) {
  TextTable table({{"subgraph", Kind::Name}, {"device", Kind::Text}, {"target", Kind::Name}});
  const auto text_of = [](const Value& value) { return value.is_null() ? "" : to_text(value); };
  for (const Value& partition : partitions) {
    table.add_row(
        {to_text(partition["name"]), text_of(partition["device"]), text_of(partition["attributes"]["dpu_name"])});
  }
  return '\n' + table.render(width);
}

std::string details_text(const Value::Map& details, std::size_t width) {
  std::string text;
  for (const auto& [name, value] : details) {
    const std::string shown = to_text(value);
    const Value::List* partitions = name == "subgraphs" ? value["children"].list() : nullptr;
    if (partitions && !partitions->empty()) text += partition_table(*partitions, width);
    if (!partitions && shown.size() <= kMaxDetail) text += printable(fmt::format("{}: {}", name, shown)) + '\n';
  }
  return text;
}

}  // namespace

std::string graph_listing(const GraphAnswer& answer, std::size_t width) {
  std::string text = answer.graphs.empty() ? no_graph_note(answer.model) + '\n' : "";
  for (const std::string& warning : answer.model.warnings) text += fmt::format("warning: {}\n", printable(warning));
  for (std::size_t i = 0; i < answer.rules.size(); ++i) text += rule_text(answer.rules[i], i + 1, answer.shows_trees);
  if (answer.graphs.empty()) return text;
  text += details_text(answer.model.graph_details, width);
  text += (text.empty() ? "" : "\n") + operator_table(answer, width);
  for (std::size_t i = 0; i < answer.graphs.size(); ++i)
    text += graph_text(answer.graphs[i], i, answer.weights[i], width);
  return text;
}

}  // namespace weighbridge
