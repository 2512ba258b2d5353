#include "decoders/xmodel/graph.h"

#include <algorithm>
#include <array>
#include <map>

#include "decoders/error.h"
#include "decoders/strings.h"
#include "decoders/xmodel/definitions.h"

namespace weighbridge::xmodel {
namespace {

// Types without their "-fix" ending, each between spaces.
constexpr std::pair<Category, std::string_view> kCategories[] = {
    {Category::Layer,
     " conv1d conv2d conv3d depthwise-conv1d depthwise-conv2d depthwise-conv3d transposed-conv2d transposed-conv3d "
     "transposed-depthwise-conv2d transposed-depthwise-conv3d inner-product matmul scale "},
    {Category::Activation,
     " relu relu6 leaky-relu prelu elu celu selu gelu mish swish sigmoid hard-sigmoid hard-swish hard-tanh tanh "
     "softmax hard-softmax threshold "},
    {Category::Pool, " pool maxpool1d maxpool2d maxpool avgpool2d avgpool "},
    {Category::Normalization, " batchnorm instancenorm groupnorm layernorm l2_normalize "},
    {Category::Quantization, " fix float2fix fix2float quantize-linear dequantize-linear "},
    {Category::Shape, " reshape flatten squeeze shape "},
    {Category::Tensor, " concat stack strided_slice pad tile gather "},
    {Category::Transform, " transpose resize upsample downsample reorg pixel-shuffle "},
    {Category::Constant, " const "},
    {Category::Data, " data dummy_data upload download "},
};
constexpr std::string_view kPassingThrough = " fix float2fix fix2float identity reshape transpose upload download ";

// Releases 1.1 and 1.2 write `nonlinear` as an index in this list.
constexpr std::array<std::string_view, 7> kActivations = {"NONE",  "RELU",     "PRELU", "LEAKYRELU",
                                                          "RELU6", "HSIGMOID", "HSWISH"};
constexpr std::size_t kMaxDeviceName = 32;

// As it would stand in one of those lists.
std::string listed(std::string_view type) {
  if (type.ends_with("-fix")) type.remove_suffix(4);
  return ' ' + std::string(type) + ' ';
}

Category category_of(std::string_view type, bool is_defined) {
  const std::string word = listed(type);
  for (const auto& [category, types] : kCategories) {
    if (mentions(types, {word})) return category;
  }
  return is_defined ? Category::None : Category::Custom;
}

void copy_present(const Attributes& from, std::initializer_list<std::string_view> names, Value::Map& to) {
  for (const std::string_view name : names) {
    if (Value value = from[name]; !value.is_null() && member(to, name).is_null()) {
      to.emplace_back(name, std::move(value));
    }
  }
}

void read_activation(Node& node) {
  for (auto& [name, value] : node.attributes) {
    if (name != "nonlinear") continue;
    if (const auto code = value.integer(); code && static_cast<std::uint64_t>(*code) < kActivations.size()) {
      value = kActivations[static_cast<std::size_t>(*code)];
    }
    if (!value.text()) {
      node.problems.push_back(fmt::format("nonlinear is {}, which is no known activation", to_text(value)));
    } else if (*value.text() != "NONE") {
      node.activation = *value.text();
    }
  }
}

GraphValue value_of(const Op& op) {
  GraphValue value{.name = std::string(op.is_constant() || op.output.name.empty() ? op.name : op.output.name),
                   .dtype = op.output.dtype()};
  value.shape.emplace(op.output.dimensions.begin(), op.output.dimensions.end());
  copy_present(op.output.attributes, {"fix_point", "round_mode"}, value.details);
  return value;
}

Value tree_of(const Subgraph& subgraph) {
  Value::Map attributes = subgraph.attributes.all();
  for (auto& [name, value] : attributes) {
    if (name != "dpu_fingerprint") continue;
    if (const auto* large = std::get_if<std::uint64_t>(&value.variant())) value = fmt::format("{:#x}", *large);
    if (const auto small = value.integer()) value = fmt::format("{:#x}", *small);
  }
  Value::List children;
  for (const Subgraph& child : subgraph.children) children.push_back(tree_of(child));
  Value::Map tree = {{"name", subgraph.name}, {"device", member(attributes, "device")}};
  tree.emplace_back("attributes", std::move(attributes));
  tree.emplace_back("nodes", Value::list_of(subgraph.ops));
  tree.emplace_back("children", std::move(children));
  return tree;
}

// Node i and its one value i stand for op i.
class GraphReader {
 public:
  explicit GraphReader(const File& file) : file_(file), definitions_(read_definitions(file)) {
    for (const Subgraph& child : file.root.children) {
      const Value device = child.attributes["device"];
      devices_.push_back(device.text() ? Value(device.text()->substr(0, kMaxDeviceName)) : Value());
    }
  }

  Graph read() {
    Graph graph{.name = std::string(file_.name)};
    graph.values.reserve(file_.ops.size());
    graph.nodes.reserve(file_.ops.size());
    std::size_t constants = 0;
    for (std::size_t i = 0; i < file_.ops.size(); ++i) {
      const Op& op = file_.ops[i];
      if (file_.first_repeated == i) fail(Failure::Damaged, "two ops are named '{}'", op.name);
      graph.values.push_back(value_of(op));
      if (op.is_constant()) graph.values.back().tensor = constants++;
      if (op.type == "data" || op.type == "data-fix" || op.type == "dummy_data") graph.inputs.push_back(i);
      graph.nodes.push_back(node_of(op, i));
    }
    graph.outputs = declared_outputs();
    if (graph.outputs.empty()) graph.outputs = unread_values(graph);
    return graph;
  }

  Value operators() const {
    std::map<std::string_view, Value> ordered;
    for (const auto& [type, definition] : definitions_) ordered.emplace(type, definition.description);
    return Value::Map(ordered.begin(), ordered.end());
  }

 private:
  Port port_of(const Op& op, const Argument& argument) const {
    Port port{std::string(argument.name), {}};
    for (const std::string_view name : argument.producers) {
      const std::size_t* producer = file_.op_named.find(name);
      if (producer == nullptr) {
        fail(Failure::Damaged, "op '{}' reads '{}', which is not declared", op.name, name);
      }
      port.values.push_back(*producer);
    }
    return port;
  }

  // Defaults are copied to each op, so a small file could ask for any amount of them.
  void add_defaults(const Op& op, const Definition& definition, Node& node) {
    constexpr std::uint64_t kDefaultBytesPerByte = 16;
    default_bytes_ += definition.default_bytes + definition.defaults.size() * node.attributes.size() / 16;
    if (default_bytes_ / kDefaultBytesPerByte > file_.size) {
      fail(Failure::OverLimit, "the ops' default attributes are over {} times the file's size", kDefaultBytesPerByte);
    }
    Value::List names;
    for (const auto& [name, value] : definition.defaults) {
      if (!op.attributes.raw(name).empty()) continue;
      node.attributes.emplace_back(name, value);
      names.emplace_back(name);
    }
    if (!names.empty()) node.details.emplace_back("defaulted", std::move(names));
  }

  Node node_of(const Op& op, std::size_t index) {
    const auto definition = definitions_.find(op.type);
    const bool is_defined = definition != definitions_.end();
    Node node{.name = std::string(op.name),
              .type = std::string(op.type),
              .category = category_of(op.type, is_defined || file_.definitions.empty()),
              .outputs = {{"output", {index}}},
              .attributes = op.attributes.all(),
              .passes_through = mentions(kPassingThrough, {listed(op.type)})};
    for (const Argument& argument : op.arguments) node.inputs.push_back(port_of(op, argument));
    copy_present(op.attributes, {"device", "fix_point", "round_mode"}, node.details);
    copy_present(op.output.attributes, {"fix_point", "round_mode"}, node.details);
    if (const std::size_t* partition = file_.partition_of.find(op.name)) {
      const Value& device = devices_[*partition];
      if (!device.is_null() && member(node.details, "device").is_null()) node.details.emplace_back("device", device);
      node.details.emplace_back("partition", *partition);
    }
    if (is_defined) add_defaults(op, definition->second, node);
    read_activation(node);
    return node;
  }

  // Despite its name, return_ops holds names of tensors.
  std::vector<std::size_t> declared_outputs() const {
    const Value names = file_.attributes["return_ops"];
    if (!names.list()) return {};
    NameMap<std::size_t> by_tensor;
    for (std::size_t i = 0; i < file_.ops.size(); ++i) by_tensor.add(file_.ops[i].output.name, i);
    std::vector<std::size_t> outputs;
    for (const Value& name : *names.list()) {
      const std::size_t* found = by_tensor.find(to_text(name));
      if (found == nullptr) return {};
      outputs.push_back(*found);
    }
    return outputs;
  }

  static std::vector<std::size_t> unread_values(const Graph& graph) {
    std::vector<bool> is_read(graph.values.size());
    for (const Node& node : graph.nodes) {
      for (const Port& port : node.inputs) {
        for (const std::size_t value : port.values) is_read[value] = true;
      }
    }
    std::vector<std::size_t> unread;
    for (std::size_t i = 0; i < is_read.size(); ++i) {
      if (!is_read[i] && !graph.values[i].tensor) unread.push_back(i);
    }
    return unread;
  }

  const File& file_;
  std::unordered_map<std::string_view, Definition> definitions_;
  std::vector<Value> devices_;  // Of each partition.
  std::uint64_t default_bytes_ = 0;
};

}  // namespace

void read_graph(const File& file, Model& model) {
  if (!file.tree_error.empty()) throw Error(Failure::Damaged, file.tree_error);
  GraphReader reader(file);
  Graph graph = reader.read();
  model.graph_details.emplace_back("subgraphs", tree_of(file.root));
  model.graph_details.emplace_back("operators", reader.operators());
  model.graphs.push_back(std::move(graph));
}

}  // namespace weighbridge::xmodel
