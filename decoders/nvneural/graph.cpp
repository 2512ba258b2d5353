#include "decoders/nvneural/graph.h"

#include <algorithm>
#include <unordered_map>

#include "decoders/error.h"
#include "decoders/nvneural/writer.h"
#include "decoders/post_order.h"

namespace weighbridge::nvneural {
namespace {

constexpr std::size_t kAbsent = SIZE_MAX;

constexpr std::pair<std::string_view, Category> kCategories[] = {
    {"input", Category::Data},       {"output", Category::Data},          {"convolution", Category::Layer},
    {"pooling", Category::Pool},     {"upsample", Category::Transform},   {"upscale", Category::Transform},
    {"template", Category::Control}, {"concatenation", Category::Tensor},
};

Node node_of(const Item& item) {
  Node node{.name = item.name, .type = item.layer->type, .details = item.layer->details};
  for (const auto& [type, category] : kCategories) {
    if (type == node.type) node.category = category;
  }
  std::map<std::string_view, std::string_view> parameters = item.overrides;
  parameters.insert(item.layer->parameters.begin(), item.layer->parameters.end());
  node.attributes.assign(parameters.begin(), parameters.end());
  if (const auto activation = parameters.find(kActivationType); activation != parameters.end()) {
    node.activation = activation->second;
  }
  return node;
}

class Builder {
 public:
  Builder(const Linked& linked, bool inlines, Model& model)
      : items_(linked.items),
        inlines_(inlines),
        model_(model),
        node_of_(items_.size(), kAbsent),
        value_of_(items_.size(), kAbsent) {}

  Graph build(const Document& main) {
    graph_.name = main.name;
    for (std::size_t item = 0; item < items_.size(); ++item) {
      if (inlines_ ? !items_[item].vanishes : items_[item].top == item) add_node(item);
    }
    edges_.resize(graph_.nodes.size());
    for (std::size_t item = 0; item < items_.size(); ++item) {
      if (node_of_[item] != kAbsent) connect(item, main);
    }
    attach_weights();
    name_absent_weights();
    sort_nodes(main);
    return std::move(graph_);
  }

  Value::Map synonyms(const Graph& graph) const {
    std::map<std::string, Value> meanings;
    const auto add = [&](std::string synonym, std::size_t item) {
      const std::string& meaning = graph.values[value_for(item)].name;
      if (meaning != synonym) meanings.emplace(std::move(synonym), meaning);
    };
    for (std::size_t item = 0; item < items_.size(); ++item) {
      if (items_[item].output_ports.empty() || (!inlines_ && items_[item].top != item)) continue;
      add(items_[item].name, item);
      for (const std::size_t port : items_[item].output_ports)
        add(items_[item].name + ":" + items_[port].layer->name, port);
    }
    return {meanings.begin(), meanings.end()};
  }

 private:
  std::size_t value_for(std::size_t item) const { return value_of_[inlines_ ? items_[item].source : item]; }

  void add_output(Node& node, std::string port, std::string name, std::size_t item) {
    value_of_[item] = graph_.values.size();
    node.outputs.push_back({std::move(port), {graph_.values.size()}});
    graph_.values.push_back({.name = std::move(name)});
    producers_.push_back(graph_.nodes.size());
  }

  void add_node(std::size_t index) {
    const Item& item = items_[index];
    Node node = node_of(item);
    if (item.output_ports.empty()) add_output(node, "output", item.name, index);
    for (const std::size_t port : item.output_ports) {
      const std::string& name = items_[port].layer->name;
      add_output(node, name, node.outputs.empty() ? item.name : item.name + ":" + name, port);
    }
    value_of_[index] = node.outputs[0].values[0];
    if (node.type == "input") graph_.inputs.push_back(value_of_[index]);
    if (node.type == "output") graph_.outputs.push_back(value_of_[index]);
    node_of_[index] = graph_.nodes.size();
    graph_.nodes.push_back(std::move(node));
  }

  void connect(std::size_t index, const Document& main) {
    const Item& item = items_[index];
    Node& node = graph_.nodes[node_of_[index]];
    const auto add_port = [&](std::string name, const std::vector<std::size_t>& inputs) {
      Port& port = node.inputs.emplace_back(Port{std::move(name), {}});
      for (const std::size_t input : inputs) {
        if (value_for(input) == kAbsent) {
          fail(Failure::Damaged, "{}: layer '{}' reads '{}' inside a template, which needs inlining to be on",
               main.part->name, item.name, items_[input].name);
        }
        port.values.push_back(value_for(input));
        edges_[node_of_[index]].push_back(producers_[value_for(input)]);
      }
    };
    if (!item.vanishes && !item.inputs.empty()) add_port("input", item.inputs);
    for (const std::size_t port : item.input_ports) add_port(items_[port].layer->name, items_[port].inputs);
  }

  // By the name that a weight's file starts with: a layer's, or that of a member of a fused one.
  std::unordered_map<std::string, std::size_t> owners() const {
    std::unordered_map<std::string, std::size_t> found;
    for (std::size_t index = 0; index < items_.size(); ++index) {
      const Item& item = items_[index];
      if (item.vanishes) continue;
      found[item.name] = node_of_[inlines_ ? index : item.top];
      const Value::List* members = member(item.layer->details, "members").list();
      if (!members || item.top != index) continue;
      for (const Value& absorbed : *members) found.emplace(to_text(absorbed["name"]), node_of_[index]);
    }
    return found;
  }

  void attach_weights() {
    if (model_.tensors.empty()) return;
    const auto by_name = owners();
    for (std::size_t index = 0; index < model_.tensors.size(); ++index) {
      const Tensor& tensor = model_.tensors[index];
      const std::string& stem = tensor.name;
      for (std::size_t end = stem.rfind('_'); end != std::string::npos && end > 0; end = stem.rfind('_', end - 1)) {
        const auto owner = by_name.find(stem.substr(0, end));
        if (owner == by_name.end()) continue;
        Node& node = graph_.nodes[owner->second];
        const std::size_t skipped = stem.starts_with(node.name + "_") ? node.name.size() + 1 : 0;
        node.inputs.push_back({stem.substr(skipped), {graph_.values.size()}});
        graph_.values.push_back({stem, tensor.dtype, {{tensor.shape.begin(), tensor.shape.end()}}, index});
        break;
      }
    }
  }

  // A network alone is a valid model. One with only some of its weights is incomplete.
  void name_absent_weights() {
    constexpr std::size_t kMostNamed = 100;
    const auto is_stored = [&](const std::string& name) {
      const auto found =
          std::lower_bound(model_.tensors.begin(), model_.tensors.end(), name,
                           [](const Tensor& tensor, const std::string& key) { return tensor.name < key; });
      return found != model_.tensors.end() && found->name == name;
    };
    std::size_t absent = 0;
    const auto expect = [&](const Item& item, std::string_view weight) {
      const std::string stem = fmt::format("{}_{}", item.name, weight);
      if (is_stored(stem) || ++absent > kMostNamed || model_.tensors.empty()) return;
      model_.missing.push_back(
          fmt::format("layer '{}' has no {}: {}.npy is not among the files", item.name, weight, stem));
    };
    for (const Item& item : items_) {
      if (item.layer->type != "convolution") continue;
      expect(item, "kernel");
      if (parameter_of(item, "apply_bias") == "true") expect(item, "bias");
    }
    if (absent > 0 && model_.tensors.empty()) {
      model_.warnings.emplace_back("the weights are in .npy files of their own; give the folder that holds them too");
    } else if (absent > kMostNamed) {
      model_.missing.push_back(fmt::format("{} more weights are absent", absent - kMostNamed));
    }
  }

  static std::string_view parameter_of(const Item& item, const std::string& name) {
    if (const auto set = item.overrides.find(name); set != item.overrides.end()) return set->second;
    const auto own = item.layer->parameters.find(name);
    return own == item.layer->parameters.end() ? std::string_view() : own->second;
  }

  // The editor writes layers in name order. Readers want each after its inputs.
  void sort_nodes(const Document& main) {
    std::vector<std::size_t> starts;
    for (const std::size_t output : graph_.outputs) starts.push_back(producers_[output]);
    for (std::size_t node = 0; node < graph_.nodes.size(); ++node) starts.push_back(node);
    std::sort(starts.begin() + static_cast<std::ptrdiff_t>(graph_.outputs.size()), starts.end(),
              [&](std::size_t a, std::size_t b) { return graph_.nodes[a].name < graph_.nodes[b].name; });
    const PostOrder walk = post_order(edges_, starts);
    if (!walk.cycle.empty()) {
      fail(Failure::Damaged, "{} has a cycle of layers unless its templates are inlined: {}", main.part->name,
           cycle_text(walk.cycle, [&](std::size_t node) -> std::string_view { return graph_.nodes[node].name; }));
    }
    std::vector<Node> sorted;
    sorted.reserve(walk.order.size());
    for (const std::size_t node : walk.order) sorted.push_back(std::move(graph_.nodes[node]));
    graph_.nodes = std::move(sorted);
  }

  const std::vector<Item>& items_;
  bool inlines_;
  Model& model_;
  Graph graph_;
  std::vector<std::size_t> node_of_;    // By item.
  std::vector<std::size_t> value_of_;   // By item.
  std::vector<std::size_t> producers_;  // By value.
  Edges edges_;
};

}  // namespace

void build_graph(const Document& main, const Linked& linked, bool inlines, Model& model) {
  Builder builder(linked, inlines, model);
  const Graph& graph = model.graphs.emplace_back(builder.build(main));
  Value::Map& details = model.graph_details;
  details.emplace_back("model_attributes", main.attributes);
  if (Value::Map synonyms = builder.synonyms(graph); !synonyms.empty())
    details.emplace_back("synonyms", std::move(synonyms));
  if (!inlines && !main.templates.empty()) details.emplace_back("templates", write_templates(main));
  if (!main.unknown_elements.empty()) details.emplace_back("unknown_elements", main.unknown_elements);
}

}  // namespace weighbridge::nvneural
