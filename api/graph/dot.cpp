#include <array>

#include "analysis/graph/wiring.h"
#include "api/graph/graph_answer.h"
#include "api/text.h"

namespace weighbridge {
namespace {

// By Category.
constexpr std::array<std::string_view, 13> kFills = {"#f2f2f2", "#c6dbef", "#fdd0a2", "#c7e9c0", "#b8e3dd",
                                                     "#fcc5c0", "#e7dcc3", "#e7dcc3", "#dadaeb", "#ffffff",
                                                     "#fff3b0", "#d9d9d9", "#f5d0ee"};

// For the inside of a quoted string. Graphviz also reads backslash sequences and entities there, and limits its length.
std::string escaped(std::string_view text) {
  constexpr std::size_t kMaxLabelBytes = 256;
  std::string result;
  for (const char character : printable(text.substr(0, kMaxLabelBytes))) {
    if (character == '"' || character == '\\') result += '\\';
    result += character;
    if (character == '&') result += "amp;";
  }
  return text.size() > kMaxLabelBytes ? result + "..." : result;
}

// Ids are made of indices only: n<graph>_<node> and v<graph>_<value>. Stored constants are not drawn.
class DotWriter {
 public:
  DotWriter(const GraphAnswer& answer, std::size_t index, std::string& text)
      : answer_(answer),
        graph_(answer.graphs[index]),
        index_(index),
        text_(text),
        producers_(producers_of(graph_)),
        is_drawn_(graph_.values.size()) {}

  void write_cluster() {
    text_ += fmt::format("  subgraph cluster_{0} {{\n    label=\"{1}\";\n    g{0} [shape=point, style=invis];\n",
                         index_, escaped(graph_.name));
    for (std::size_t node = 0; node < graph_.nodes.size(); ++node) {
      if (graph_.nodes[node].category != Category::Constant) write_node(node);
    }
    for (std::size_t i = 0; i < graph_.outputs.size(); ++i) {
      const std::string id = fmt::format("o{}_{}", index_, i);
      write_terminal(id, graph_.outputs[i]);
      write_edge(graph_.outputs[i], id);
    }
    text_ += "  }\n";
    text_ += branches_;
  }

 private:
  void write_terminal(std::string_view id, std::size_t value) {
    text_ +=
        fmt::format("    {} [label=\"{}\", shape=ellipse, style=solid];\n", id, escaped(graph_.values[value].name));
  }

  void write_edge(std::size_t value, std::string_view target) {
    const std::size_t producer = producers_[value];
    const bool is_free = producer == kNoNode;
    if (graph_.values[value].tensor || (!is_free && graph_.nodes[producer].category == Category::Constant)) return;
    const std::string source = fmt::format("{}{}_{}", is_free ? 'v' : 'n', index_, is_free ? value : producer);
    if (is_free && !is_drawn_[value]) write_terminal(source, value);
    is_drawn_[value] = true;
    text_ += fmt::format("    {} -> {} [label=\"{}\"];\n", source, target, escaped(type_text(graph_.values[value])));
  }

  void write_node(std::size_t index) {
    const Node& node = graph_.nodes[index];
    const std::string id = fmt::format("n{}_{}", index_, index);
    const std::uint64_t parameters = answer_.weights[index_][index].parameters;
    text_ += fmt::format("    {} [label=\"{}\\n{}{}\", fillcolor=\"{}\"{}];\n", id, escaped(operator_text(node)),
                         escaped(node.name),
                         parameters > 0 ? fmt::format("\\n{} parameters", grouped_digits(parameters)) : "",
                         kFills[static_cast<std::size_t>(node.category)], node.problems.empty() ? "" : ", color=red");
    for_each_value(node.inputs, [&](std::size_t value) { write_edge(value, id); });
    for (const Branch& branch : node.branches) {
      branches_ += fmt::format("  {0} -> g{1} [label=\"{2}\", style=dashed, lhead=cluster_{1}];\n", id, branch.graph,
                               escaped(branch.name));
    }
  }

  const GraphAnswer& answer_;
  const Graph& graph_;
  std::size_t index_;
  std::string& text_;
  std::string branches_;  // An edge inside a cluster would pull its target in.
  std::vector<std::size_t> producers_;
  std::vector<bool> is_drawn_;
};

}  // namespace

std::string graph_dot(const GraphAnswer& answer) {
  std::string text = "digraph model {\n  compound=true;\n  node [shape=box, style=\"rounded,filled\"];\n";
  if (answer.graphs.empty()) text += fmt::format("  label=\"{}\";\n", escaped(no_graph_note(answer.model)));
  for (std::size_t index = 0; index < answer.graphs.size(); ++index) DotWriter(answer, index, text).write_cluster();
  return text + "}\n";
}

}  // namespace weighbridge
