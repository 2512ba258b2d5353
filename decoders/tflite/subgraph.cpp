#include "decoders/tflite/subgraph.h"

#include "decoders/error.h"
#include "decoders/tflite/options.h"
#include "decoders/tflite/quantization.h"

namespace weighbridge::tflite {
namespace {

using Indices = flatbuffers::Vector<std::int32_t>;

GraphValue read_value(const File& file, const wire::Tensor& tensor, std::size_t index) {
  const std::string_view name = flat::text(tensor.name());
  const Indices& signature = flat::items(tensor.shape_signature());
  const Indices& shape = signature.size() != 0 ? signature : flat::items(tensor.shape());
  GraphValue value{.name = name.empty() ? fmt::format("#{}", index) : std::string(name),
                   .dtype = dtype_name(file.dialect(), static_cast<int>(tensor.type())),
                   .shape = std::vector<std::int64_t>(shape.begin(), shape.end()),
                   .details = quantization_details(tensor)};
  if (tensor.is_variable()) value.details.emplace_back("variable", true);
  return value;
}

// Writers fill either field or both. Taking the larger, as LiteRT does, would turn old Circle's own operators into ADD.
std::int32_t builtin_code(const wire::OperatorCode& code) {
  return code.builtin_code() != 0 ? code.builtin_code() : code.deprecated_builtin_code();
}

class GraphReader {
 public:
  GraphReader(File& file, const Graph& graph) : file_(file), graph_(graph), options_(file) {}

  Operands operands(const Indices* indices, std::string_view kind, std::vector<std::string>& problems) {
    Operands found;
    bool reported = false;
    for (const std::int32_t index : flat::items(indices)) {
      if (static_cast<std::size_t>(index) < graph_.values.size()) {
        const GraphValue& value = graph_.values[index];
        file_.buffer().spend((value.name.size() + value.shape->size()) / 4);  // It is shown at every use.
        found.emplace_back(index);
        continue;
      }
      if (index != -1 && !std::exchange(reported, true)) {
        problems.push_back(fmt::format("{} {} is tensor {}, but the subgraph has {} tensors", kind, found.size(), index,
                                       graph_.values.size()));
      }
      found.emplace_back();
    }
    return found;
  }

  Node node(const wire::Operator& stored) {
    std::vector<std::string> problems;
    const Operands inputs = operands(stored.inputs(), "input", problems);
    const Operands outputs = operands(stored.outputs(), "output", problems);
    Node node = typed_node(stored.opcode_index(), inputs, outputs);
    node.problems.insert(node.problems.end(), problems.begin(), problems.end());
    options_.read(stored, node);
    if (node.type == "LSTM" && member(node.attributes, "kernel_type") == "BASIC") {
      static const std::vector<Argument> kBasic{
          {"input"}, {"prev_activation"}, {"weights"}, {"biases"}, {"prev_state"}};
      node.inputs = make_ports(kBasic, inputs, "input");
    }
    return node;
  }

 private:
  Node typed_node(std::uint32_t code_index, const Operands& inputs, const Operands& outputs) {
    const auto& codes = flat::items(file_.root().operator_codes());
    if (code_index >= codes.size()) {
      Node node = make_node({.name = "UNKNOWN"}, inputs, outputs);
      node.problems.push_back(fmt::format("it has operator code {}, but the file lists {}", code_index, codes.size()));
      return node;
    }
    const wire::OperatorCode& code = *codes[code_index];
    const OperatorFacts* facts = operators(file_.dialect()).numbered(builtin_code(code));
    Node node = facts != nullptr ? make_node(*facts, inputs, outputs)
                                 : make_node({.name = std::to_string(builtin_code(code))}, inputs, outputs);
    if (const std::string_view custom = flat::text(code.custom_code()); node.type == "CUSTOM" && !custom.empty()) {
      file_.buffer().spend(custom.size());
      node.type = custom;
    }
    if (code.version() != 1) node.details.emplace_back("version", code.version());
    return node;
  }

  File& file_;
  const Graph& graph_;
  OptionReader options_;
};

std::vector<std::size_t> present(const Operands& operands) {
  std::vector<Port> ports = make_ports({}, operands, "");
  return ports.empty() ? std::vector<std::size_t>() : std::move(ports.front().values);
}

Value::Map aliases(File& file, const flatbuffers::Vector<flatbuffers::Offset<wire::TensorMap>>* entries,
                   const Graph& graph) {
  Value::Map named;
  for (const wire::TensorMap* entry : flat::items(entries)) {
    Value target;
    if (entry->tensor_index() < graph.values.size()) {
      file.buffer().spend(graph.values[entry->tensor_index()].name.size());
      target = graph.values[entry->tensor_index()].name;
    }
    named.emplace_back(flat::text(entry->name()), std::move(target));
  }
  return named;
}

}  // namespace

Graph read_graph(File& file, std::size_t index, std::string& graph_error) {
  const wire::SubGraph& subgraph = *file.root().subgraphs()->Get(index);
  Graph graph{.name = std::string(flat::text(subgraph.name()))};
  if (graph.name.empty()) graph.name = fmt::format("#{}", index);
  graph.values.reserve(flat::items(subgraph.tensors()).size());
  for (const wire::Tensor* tensor : flat::items(subgraph.tensors())) {
    graph.values.push_back(read_value(file, *tensor, graph.values.size()));
  }

  GraphReader reader(file, graph);
  std::vector<std::string> problems;
  graph.inputs = present(reader.operands(subgraph.inputs(), "input", problems));
  graph.outputs = present(reader.operands(subgraph.outputs(), "output", problems));
  if (!problems.empty()) graph_error = fmt::format("in subgraph {}, {}", index, problems.front());
  graph.nodes.reserve(flat::items(subgraph.operators()).size());
  for (const wire::Operator* stored : flat::items(subgraph.operators())) graph.nodes.push_back(reader.node(*stored));
  return graph;
}

Value::List read_signatures(File& file, const std::vector<Graph>& graphs) {
  static const Graph kMissing;
  Value::List signatures;
  for (const wire::SignatureDef* signature : flat::items(file.root().signature_defs())) {
    const Graph& graph = signature->subgraph_index() < graphs.size() ? graphs[signature->subgraph_index()] : kMissing;
    signatures.emplace_back(Value::Map{{"key", flat::text(signature->signature_key())},
                                       {"graph", signature->subgraph_index()},
                                       {"inputs", aliases(file, signature->inputs(), graph)},
                                       {"outputs", aliases(file, signature->outputs(), graph)}});
  }
  return signatures;
}

}  // namespace weighbridge::tflite
