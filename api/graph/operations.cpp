#include <algorithm>

#include "analysis/graph/cut.h"
#include "analysis/graph/wiring.h"
#include "api/graph/graph_answer.h"
#include "api/operation.h"
#include "api/text.h"
#include "decoders/json.h"
#include "decoders/nvneural/writer.h"

namespace weighbridge {
namespace {

// A node costs about as much time as this many values of a tensor.
constexpr std::uint64_t kValuesPerNode = 16'384;

// Each port repeats its values' names and shapes, so a small file could ask for an answer of any size.
void refuse_oversized(const std::vector<Graph>& graphs) {
  constexpr std::uint64_t kMaxBytes = std::uint64_t{1} << 30;
  constexpr std::uint64_t kBytesPerValue = 64;
  std::uint64_t bytes = 0;
  for (const Graph& graph : graphs) {
    std::vector<std::uint64_t> sizes;
    sizes.reserve(graph.values.size());
    for (const GraphValue& value : graph.values) {
      sizes.push_back(kBytesPerValue + value.name.size() + (value.shape ? 8 * value.shape->size() : 0) +
                      (value.details.empty() ? 0 : to_text(value.details).size()));
    }
    const auto add = [&](std::size_t value) { bytes += sizes[value]; };
    std::for_each(graph.inputs.begin(), graph.inputs.end(), add);
    std::for_each(graph.outputs.begin(), graph.outputs.end(), add);
    for (const Node& node : graph.nodes) {
      for_each_value(node.inputs, add);
      for_each_value(node.outputs, add);
    }
  }
  if (bytes > kMaxBytes)
    fail(Failure::OverLimit, "the graph would take {} bytes to list; the limit is {}", bytes, kMaxBytes);
}

// A list has one rule in each item. One text is a rules file.
std::vector<RuleText> requested_rules(const Parameters& parameters) {
  if (const std::string* file = parameters.value("fuse").text()) return split_rules(*file);
  std::vector<RuleText> rules;
  for (const std::string& text : parameters.list("fuse")) rules.push_back({std::string(without_byte_order_mark(text))});
  return rules;
}

FuseOptions requested_options(const Parameters& parameters) {
  const std::vector<std::string> custom = parameters.list("custom");
  return {{std::string(parameters.choice("dtype", {"fp32", "fp16"})),
           std::string(parameters.choice("layout", {"nchw", "nhwc"}))},
          {custom.begin(), custom.end()}};
}

Response written(const GraphAnswer& answer, std::string_view format, const Request& request) {
  const auto broken = std::find_if(answer.rules.begin(), answer.rules.end(),
                                   [](const RuleResult& result) { return result.rule.error.has_value(); });
  if (format == "json") {
    Response response = request.wants_text ? text_response(graph_listing(answer, request.width))
                                           : json_response(graph_json(request.job, answer));
    response.failed = broken != answer.rules.end();
    return response;
  }
  // These forms have no place for a rule's result.
  if (broken != answer.rules.end()) {
    fail(Failure::BadRequest, "rule {} fails at {}", broken - answer.rules.begin() + 1, error_text(*broken));
  }
  if (format == "dot") return {.content_type = "text/vnd.graphviz; charset=utf-8", .body = graph_dot(answer)};
  if (answer.model.format != "nvneural") {
    fail(Failure::BadRequest, "only an NvNeural model can be written as XML; this one is {}", answer.model.format);
  }
  return {.content_type = "application/xml",
          .body = valid_utf8(nvneural::write_model(answer.graphs.front(), answer.model.graph_details)),
          .headers = {{"Content-Disposition", "attachment; filename=\"model.nv-neural-model\""}}};
}

Response show_graph(const Request& request) {
  const Model& model = request.model->model();
  const Parameters& parameters = request.parameters;
  const std::string_view format = parameters.choice("format", {"json", "dot", "xml"});
  const FuseOptions options = requested_options(parameters);
  if (!model.graph_error.empty()) {
    fail(Failure::Damaged, "the graph cannot be read, though the tensors can: {}", model.graph_error);
  }
  std::uint64_t work = 0;
  for (const Graph& graph : model.graphs) work += graph.nodes.size() * kValuesPerNode;
  const bool rewrites = parameters.has("fuse") || parameters.has("cut") || parameters.has("custom");
  std::vector<RuleText> rules = requested_rules(parameters);
  work *= 1 + std::min(rules.size(), kMaxRules);
  request.job.plan(work);
  refuse_oversized(model.graphs);
  refuse_cycles(model.graphs);

  std::vector<Graph> rewritten;
  GraphAnswer answer{
      .model = model, .graphs = rewrites ? rewritten : model.graphs, .shows_trees = parameters.flag("tree")};
  if (rewrites) {
    rewritten = model.graphs;
    cut_graphs(rewritten, parameters.list("cut"), member(model.graph_details, "synonyms"));
    answer.rules = fuse_graphs(rewritten, std::move(rules), options, request.job);
  }
  answer.weights = weights_of(answer.graphs, model.tensors);
  Response response = written(answer, format, request);
  request.job.advance(work);
  return response;
}

}  // namespace

std::vector<Operation> graph_operations() {
  using Kind = Parameter::Kind;
  return {{
      .methods = {"GET", "POST"},
      .path = "/v1/models/{id}/graph",
      .command = "graph",
      .summary = "List the operators and their weights; cut and fuse the graph",
      .parameters = {{"format", Kind::Text, "dot for Graphviz, or xml to write an NvNeural model back"},
                     {"fuse", Kind::File, "Fusing rules, applied in order"},
                     {"cut", Kind::List, "Nodes that become the outputs; what they do not need is dropped"},
                     {"custom", Kind::List, "Operator types that no rule may absorb"},
                     {"dtype", Kind::Text, "The data type that scopes are held against: fp32 (default) or fp16"},
                     {"layout", Kind::Text, "The layout that scopes are held against: nchw (default) or nhwc"},
                     {"tree", Kind::Flag, "Show each rule's syntax tree"},
                     {"fail", Kind::Flag, "Over HTTP, answer 409 when a rule has a syntax error"}},
      .body = Operation::Body::Json,
      .run = show_graph,
  }};
}

}  // namespace weighbridge
