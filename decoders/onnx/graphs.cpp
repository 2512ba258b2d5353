#include "decoders/onnx/graphs.h"

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <tuple>
#include <unordered_map>

#include "decoders/error.h"
#include "decoders/name_map.h"
#include "decoders/onnx/nodes.h"
#include "decoders/onnx/operators.h"
#include "decoders/onnx/tensors.h"
#include "decoders/protobuf/fields.h"
#include "decoders/strings.h"

namespace weighbridge::onnx {
namespace {

using protobuf::Field;
using protobuf::Fields;

constexpr std::array<std::string_view, 10> kPassingThrough = {
    "Cast",           "CastLike", "DequantizeLinear", "Flatten",   "Identity",
    "QuantizeLinear", "Reshape",  "Squeeze",          "Transpose", "Unsqueeze"};

// A graph while it is read. Names are resolved last, since a subgraph may read what its parent declares later.
struct Scope {
  Scope* parent = nullptr;
  std::uint64_t depth = 0;
  Graph graph;
  std::vector<Bytes> nodes;                   // One for each of graph.nodes.
  std::vector<std::string_view> input_names;  // Until they are resolved, the ports of inputs hold indices in this.
  std::vector<Bytes> annotations;             // ValueInfo messages.
  std::vector<std::string_view> output_names;
  NameMap<std::size_t> declared;
  // Values of enclosing graphs: the copy in this one, and the original.
  std::unordered_map<std::string_view, std::tuple<std::size_t, Scope*, std::size_t>> captured;
};

// Groups `names` into the ports that an operator declares. Those beyond them are numbered.
template <class Resolve>
std::vector<Port> ports_of(const Names& names, std::string_view declared, std::string_view stem,
                           const Resolve& resolve) {
  std::vector<Port> ports;
  ports.reserve(std::min(names.size(), Names::static_capacity));
  bool takes_rest = false;
  for (const std::string_view name : names) {
    if (!takes_rest) {
      std::string_view port = take_until(declared, ' ');
      takes_rest = port.ends_with('*');
      port.remove_suffix(takes_rest ? 1 : 0);
      ports.push_back({port.empty() ? fmt::format("{}{}", stem, ports.size()) : std::string(port), {}});
    }
    if (!name.empty()) ports.back().values.push_back(resolve(name));
  }
  return ports;
}

class GraphReader {
 public:
  GraphReader(const DecodeContext& context, std::int64_t opset, Model& model)
      : limits_(context.options.limits), opset_(opset), model_(model), tensors_(context, model) {}

  void read(const GraphMessages& messages) {
    read_graph(messages.main, nullptr);
    for (const Bytes graph : messages.training) read_graph(graph, &scopes_.front());
    for (const Bytes function : messages.functions) read_function(function);
    for (Scope& scope : scopes_) annotate(scope);
    for (Scope& scope : scopes_) link(scope);
    for (Scope& scope : scopes_) model_.graphs.push_back(std::move(scope.graph));
  }

 private:
  template <class... Args>
  void note(fmt::format_string<Args...> fault, Args&&... args) {
    if (model_.graph_error.empty()) model_.graph_error = fmt::format(fault, std::forward<Args>(args)...);
  }

  // Runs `work`, whose failure breaks the graph and no more.
  template <class Work>
  bool attempt(const Work& work) {
    constexpr int kMaxFaults = 100;
    try {
      work();
      return true;
    } catch (const Error& error) {
      if (++faults_ > kMaxFaults) throw;
      note("{}", error.what());
      return false;
    }
  }

  void count_node() {
    if (++nodes_ > limits_.nodes) fail(Failure::OverLimit, "the model has more than {} nodes", limits_.nodes);
  }

  Scope& open_scope(Scope* parent) {
    count_node();
    return scopes_.emplace_back(Scope{.parent = parent, .depth = parent ? parent->depth + 1 : 0});
  }

  std::size_t declare(Scope& scope, std::string_view name) {
    const auto [value, is_new] = scope.declared.add(name, scope.graph.values.size());
    if (is_new) {
      scope.graph.values.push_back({.name = std::string(name)});
    } else {
      note("the value '{}' is declared twice in one graph", name);
    }
    return value;
  }

  void add_tensor(Tensor tensor, GraphValue& value) {
    if (model_.tensors.size() >= limits_.tensors) {
      fail(Failure::OverLimit, "the model has more than {} tensors", limits_.tensors);
    }
    value.dtype = tensor.dtype;
    value.shape.emplace(tensor.shape.begin(), tensor.shape.end());
    value.tensor = model_.tensors.size();
    model_.tensors.push_back(std::move(tensor));
  }

  void add_initializer(Scope& scope, Bytes message, bool is_sparse, std::size_t position) {
    Tensor tensor = is_sparse ? tensors_.sparse(message) : tensors_.dense(message);
    if (tensor.name.empty()) tensor.name = fmt::format("#{}", position);
    const std::size_t value = declare(scope, initializer_names_.emplace_back(tensor.name));
    add_tensor(std::move(tensor), scope.graph.values[value]);
  }

  void add_branches(Scope& scope, const Attribute& attribute, Node& node) {
    constexpr std::size_t kMaxBranchName = 256;  // It is copied for each graph.
    for (const Bytes graph : attribute.graphs) {
      if (scope.depth >= limits_.nesting) {
        fail(Failure::OverLimit, "the model's subgraphs nest more than {} deep", limits_.nesting);
      }
      node.branches.push_back({std::string(attribute.name.substr(0, kMaxBranchName)), scopes_.size()});
      read_graph(graph, &scope);
    }
  }

  void add_node(Scope& scope, Bytes bytes) {
    count_node();
    NodeMessage message;
    std::vector<Attribute> attributes;
    const bool is_whole = attempt([&] {
      message = read_node(bytes);
      for (const Bytes attribute : message.attributes) attributes.push_back(read_attribute(attribute));
    });
    if (!is_whole) {
      if (model_.missing.empty()) model_.missing.emplace_back("whatever constants a damaged node held");
      return;
    }
    const Operator* known = find_operator(message.domain, message.type, opset_);
    Node node{.name = std::string(message.name),
              .type = std::string(message.type),
              .category = known ? known->category : Category::Custom};
    node.passes_through = known && std::count(kPassingThrough.begin(), kPassingThrough.end(), message.type) > 0;
    node.outputs = ports_of(message.outputs, known ? known->outputs : "", "output",
                            [&](std::string_view name) { return declare(scope, name); });
    node.inputs = ports_of(message.inputs, known ? known->inputs : "", "input", [&](std::string_view name) {
      scope.input_names.push_back(name);
      return scope.input_names.size() - 1;
    });
    if (!is_standard_domain(message.domain)) node.details.emplace_back("domain", message.domain);
    for (Attribute& attribute : attributes) {
      add_branches(scope, attribute, node);
      if (attribute.graphs.empty()) node.attributes.emplace_back(attribute.name, std::move(attribute.value));
    }
    if (node.category == Category::Constant) add_constant(scope, message, node);
    scope.graph.nodes.push_back(std::move(node));
    scope.nodes.push_back(bytes);
  }

  void add_constant(Scope& scope, const NodeMessage& message, const Node& node) {
    if (node.outputs.empty() || node.outputs[0].values.empty()) return;
    for (const Bytes attribute : message.attributes) {
      if (std::optional<Tensor> tensor = tensors_.constant(attribute, message.outputs[0])) {
        return add_tensor(std::move(*tensor), scope.graph.values[node.outputs[0].values[0]]);
      }
    }
  }

  // Before IR version 4 each initializer is also listed as an input.
  void add_input(Scope& scope, std::string_view name) {
    const std::size_t* known = scope.declared.find(name);
    if (known != nullptr && scope.graph.values[*known].tensor) return;
    scope.graph.inputs.push_back(declare(scope, name));
  }

  // Room that stays unused is never touched, whereas growing would copy everything to fresh pages.
  void reserve(Scope& scope, Bytes message) {
    std::uint64_t nodes = 0;
    std::uint64_t initializers = 0;
    for (Fields fields(message, ""); const Field* field = fields.try_next();) {
      nodes += field->number == 1 && nodes_ + nodes < limits_.nodes ? 1 : 0;
      initializers += field->number == 5 && initializers < limits_.tensors ? 1 : 0;
    }
    const std::uint64_t values = initializers + nodes + nodes / 8 + 8;  // With inputs and second outputs.
    scope.graph.nodes.reserve(nodes);
    scope.graph.values.reserve(values);
    scope.declared.reserve(values);
    model_.tensors.reserve(initializers + nodes / 2);  // With constants and derived tensors.
  }

  void read_graph(Bytes message, Scope* parent) {
    Scope& scope = open_scope(parent);
    if (parent == nullptr) reserve(scope, message);
    std::vector<Bytes> dense;
    std::vector<Bytes> sparse;
    std::vector<std::string_view> inputs;
    const auto add_named = [&](const Field& field, std::vector<std::string_view>& names) {
      attempt([&] { names.push_back(protobuf::bytes_field(field.bytes(), 1, "an ONNX value").text()); });
    };
    for (const Field& field : Fields(message, "an ONNX graph")) {
      switch (field.number) {
        case 1: add_node(scope, field.bytes()); break;
        case 2: scope.graph.name = field.text(); break;
        case 5: dense.push_back(field.bytes()); break;
        case 11: add_named(field, inputs); break;
        case 12: add_named(field, scope.output_names); break;
        case 15: sparse.push_back(field.bytes()); break;
      }
      if (field.number >= 11 && field.number <= 13) scope.annotations.push_back(field.content);
    }
    for (std::size_t i = 0; i < dense.size(); ++i) add_initializer(scope, dense[i], false, i);
    for (std::size_t i = 0; i < sparse.size(); ++i) add_initializer(scope, sparse[i], true, dense.size() + i);
    for (const std::string_view name : inputs) add_input(scope, name);
  }

  void read_function(Bytes message) {
    const std::size_t index = scopes_.size();
    Scope& scope = open_scope(nullptr);
    FunctionKey key;
    auto& [domain, name, overload] = key;
    for (const Field& field : Fields(message, "an ONNX function")) {
      switch (field.number) {
        case 1: name = field.text(); break;
        case 4: add_input(scope, field.text()); break;
        case 5: scope.output_names.push_back(field.text()); break;
        case 7: add_node(scope, field.bytes()); break;
        case 10: domain = field.text(); break;
        case 12: scope.annotations.push_back(field.bytes()); break;
        case 13: overload = field.text(); break;
      }
    }
    scope.graph.name = fmt::format("{}{}{}", domain, domain.empty() ? "" : ".", name);
    functions_.emplace(key, index);
  }

  void annotate(Scope& scope) {
    std::size_t guess = 0;
    for (const Bytes message : scope.annotations) {
      attempt([&] {
        auto [name, info] = read_value_info(message);
        const std::size_t* known = scope.declared.find(name, guess);
        if (known == nullptr) return;
        GraphValue& value = scope.graph.values[*known];
        if (!value.tensor && !value.shape) value = std::move(info);
      });
    }
  }

  // A value of an enclosing graph gets a copy in each graph that reads it.
  static std::optional<std::size_t> resolve(Scope& scope, std::string_view name, std::size_t& guess) {
    if (const std::size_t* own = scope.declared.find(name, guess)) return *own;
    auto capture = scope.captured.find(name);
    for (Scope* outer = scope.parent; outer && capture == scope.captured.end(); outer = outer->parent) {
      const std::size_t* found = outer->declared.find(name);
      if (found == nullptr) continue;
      const GraphValue& original = outer->graph.values[*found];
      capture = scope.captured.emplace(name, std::tuple(scope.graph.values.size(), outer, *found)).first;
      scope.graph.values.push_back({original.name, original.dtype, original.shape, original.tensor});
    }
    if (capture == scope.captured.end()) return std::nullopt;
    const auto& [copy, owner, original] = capture->second;
    ++owner->graph.values[original].nested_uses;
    return copy;
  }

  void link_port(Scope& scope, std::size_t node, Port& port, std::size_t& guess) {
    std::size_t kept = 0;
    for (const std::size_t read : port.values) {
      const std::string_view name = scope.input_names[read];
      if (const std::optional<std::size_t> value = resolve(scope, name, guess)) {
        port.values[kept++] = *value;
      } else if (model_.graph_error.empty()) {
        const NodeMessage message = read_node(scope.nodes[node]);
        const std::string_view label =
            message.name.empty() && !message.outputs.empty() ? message.outputs[0] : message.name;
        note("the {} node '{}' reads '{}', which is not declared", message.type, label, name);
      }
    }
    port.values.resize(kept);
  }

  void link_function(const NodeMessage& message, Node& node) const {
    const auto function = functions_.find({message.domain, message.type, message.overload});
    if (function == functions_.end()) return;
    node.branches.push_back({"function", function->second});
    if (!find_operator(message.domain, message.type, opset_)) node.category = Category::Control;
  }

  void link(Scope& scope) {
    std::array<std::size_t, 2> guesses{};  // First inputs mostly follow the nodes, and the others the initializers.
    for (std::size_t node = 0; node < scope.nodes.size(); ++node) {
      std::vector<Port>& ports = scope.graph.nodes[node].inputs;
      for (std::size_t port = 0; port < ports.size(); ++port)
        link_port(scope, node, ports[port], guesses[port == 0 ? 0 : 1]);
      if (!functions_.empty()) link_function(read_node(scope.nodes[node]), scope.graph.nodes[node]);
    }
    for (const std::string_view name : scope.output_names) {
      if (const std::optional<std::size_t> value = resolve(scope, name, guesses[0])) {
        scope.graph.outputs.push_back(*value);
      } else {
        note("graph '{}' has the output '{}', which is not declared", scope.graph.name, name);
      }
    }
  }

  using FunctionKey = std::tuple<std::string_view, std::string_view, std::string_view>;

  const Limits& limits_;
  std::int64_t opset_;
  Model& model_;
  TensorReader tensors_;
  std::deque<Scope> scopes_;  // In the order of Model::graphs.
  std::deque<std::string> initializer_names_;
  std::map<FunctionKey, std::size_t> functions_;
  std::uint64_t nodes_ = 0;
  int faults_ = 0;
};

}  // namespace

void read_graphs(const GraphMessages& messages, const DecodeContext& context, Model& model) {
  GraphReader(context, messages.opset, model).read(messages);
}

}  // namespace weighbridge::onnx
