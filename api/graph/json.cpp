#include "analysis/graph/wiring.h"
#include "api/graph/graph_answer.h"
#include "api/json_array.h"
#include "api/json_writer.h"

namespace weighbridge {
namespace {

void write_text_or_null(JsonWriter& json, std::string_view key, std::string_view text) {
  text.empty() ? json.key(key).null() : json.field(key, text);
}

class GraphWriter {
 public:
  GraphWriter(JsonWriter& json, const Graph& graph, const std::vector<std::size_t>& producers)
      : json_(json), graph_(graph), producers_(producers) {}

  void write(Job& job, std::size_t index, const std::vector<NodeWeights>& weights) {
    json_.begin_object().field("index", index).field("name", graph_.name);
    write_values("inputs", graph_.inputs);
    write_values("outputs", graph_.outputs);
    write_array(json_.key("nodes"), job, graph_.nodes.size(), [&](JsonWriter& item, std::size_t node) {
      GraphWriter(item, graph_, producers_).write_node(node, weights[node]);
    });
    json_.end_object();
  }

 private:
  void write_values(std::string_view key, const std::vector<std::size_t>& values) {
    json_.key(key).begin_array();
    for (const std::size_t id : values) {
      const GraphValue& value = graph_.values[id];
      json_.begin_object().field("id", id).field("name", value.name);
      write_text_or_null(json_, "dtype", value.dtype);
      json_.field("shape", value.shape);
      if (producers_[id] != kNoNode) json_.field("producer", producers_[id]);
      if (value.tensor) json_.field("tensor", *value.tensor);
      if (value.nested_uses > 0) json_.field("nested_uses", value.nested_uses);
      if (!value.details.empty()) json_.field("details", value.details);
      json_.end_object();
    }
    json_.end_array();
  }

  void write_ports(std::string_view key, const std::vector<Port>& ports) {
    json_.key(key).begin_array();
    for (const Port& port : ports) {
      json_.begin_object().field("name", port.name);
      write_values("values", port.values);
      json_.end_object();
    }
    json_.end_array();
  }

  void write_node(std::size_t index, const NodeWeights& weights) {
    const Node& node = graph_.nodes[index];
    json_.begin_object().field("index", index).field("name", node.name).field("type", node.type);
    write_text_or_null(json_, "category", category_name(node.category));
    write_ports("inputs", node.inputs);
    write_ports("outputs", node.outputs);
    json_.field("attributes", node.attributes);
    write_text_or_null(json_, "activation", node.activation);
    json_.key("branches").begin_array();
    for (const Branch& branch : node.branches) {
      json_.begin_object().field("name", branch.name).field("graph", branch.graph).end_object();
    }
    json_.end_array().field("weights", weights.tensors).field("parameters", weights.parameters);
    json_.field("problems", node.problems).field("details", node.details).end_object();
  }

  JsonWriter& json_;
  const Graph& graph_;
  const std::vector<std::size_t>& producers_;
};

void write_counts(JsonWriter& json, std::string_view key, const std::vector<Graph>& graphs) {
  json.key(key).begin_object();
  for (const auto& [type, count] : count_operators(graphs)) json.field(type, count);
  json.end_object();
}

void write_rule(JsonWriter& json, const RuleResult& result, bool shows_tree) {
  json.begin_object().field("rule", result.source.text).field("result", result.status_name());
  json.field("fusions", result.fusions);
  if (const auto& error = result.rule.error) {
    const auto [line, column] = result.line_and_column();
    json.field("offset", error->offset).field("line", line).field("column", column).field("message", error->message);
  } else {
    json.key("scope").begin_object();
    write_text_or_null(json, "dtype", result.rule.scope.dtype);
    write_text_or_null(json, "layout", result.rule.scope.layout);
    json.end_object();
    if (shows_tree) json.field("tree", tree_value(result.rule.tree));
  }
  json.end_object();
}

}  // namespace

std::string graph_json(Job& job, const GraphAnswer& answer) {
  JsonWriter json;
  json.begin_object().field("format", answer.model.format);
  if (answer.graphs.empty()) json.field("note", no_graph_note(answer.model));
  write_counts(json, "ops", answer.model.graphs);
  if (answer.is_rewritten()) {
    write_counts(json, "ops_after", answer.graphs);
    json.key("rules").begin_array();
    for (const RuleResult& result : answer.rules) write_rule(json, result, answer.shows_trees);
    json.end_array();
  }
  json.field("warnings", answer.model.warnings).field("details", answer.model.graph_details);
  json.key("graphs").begin_array();
  for (std::size_t index = 0; index < answer.graphs.size(); ++index) {
    const Graph& graph = answer.graphs[index];
    GraphWriter(json, graph, producers_of(graph)).write(job, index, answer.weights[index]);
  }
  return json.end_array().end_object().take();
}

}  // namespace weighbridge
