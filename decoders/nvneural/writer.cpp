#include "decoders/nvneural/writer.h"

#include <algorithm>

#include <fmt/format.h>

#include "decoders/nvneural/document.h"

// Written as text, since the same bytes as the editor's are promised and pugixml leaves `>` unescaped in attributes.
namespace weighbridge::nvneural {
namespace {

constexpr std::pair<char, std::string_view> kEscapes[] = {
    {'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'"', "&quot;"}, {'\t', "&#9;"}, {'\r', "&#13;"}, {'\n', "&#10;"}};

void append_escaped(std::string_view value, std::string& text) {
  for (const char character : value) {
    const auto* escape = std::find_if(std::begin(kEscapes), std::end(kEscapes),
                                      [&](const auto& known) { return known.first == character; });
    text += escape == std::end(kEscapes) ? std::string_view(&character, 1) : escape->second;
  }
}

std::string element(std::size_t depth, std::string_view name, const Value::Map& attributes,
                    std::string_view children = {}) {
  const std::string indent(depth, '\t');
  std::string text = fmt::format("{}<{}", indent, name);
  for (const auto& [key, value] : attributes) {
    text += fmt::format(" {}=\"", key);
    append_escaped(to_text(value), text);
    text += '"';
  }
  return text + (children.empty() ? " />\n" : fmt::format(">\n{}{}</{}>\n", children, indent, name));
}

const Value::List& list_in(const Value& value) {
  static const Value::List none;
  return value.list() ? *value.list() : none;
}

std::string unknown_elements(std::size_t depth, const Value::List& elements) {
  std::string text;
  for (const Value& xml : elements) text += fmt::format("{}{}\n", std::string(depth, '\t'), to_text(xml));
  return text;
}

Value::Map followed_by(Value::Map attributes, const Value& others) {
  if (others.map()) attributes.insert(attributes.end(), others.map()->begin(), others.map()->end());
  return attributes;
}

Value::Map with_inputs(Value::Map attributes, const Value::List& inputs) {
  std::vector<std::string> names;
  for (const Value& input : inputs) names.push_back(to_text(input));
  if (!names.empty()) attributes.emplace_back("input", fmt::format("{}", fmt::join(names, ",")));
  return attributes;
}

std::string parameter_elements(std::size_t depth, const Node& node) {
  Value::Map all = node.attributes;
  std::sort(all.begin(), all.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
  const Value& activation = member(node.attributes, kActivationType);
  Value::Map own;
  Value::Map of_activation;
  for (auto& [name, value] : all) {
    const std::string_view rest = std::string_view(name).substr(std::min(name.size(), kActivationPrefix.size()));
    if (activation.is_null() || !name.starts_with(kActivationPrefix) || !is_xml_name(rest)) {
      own.emplace_back(name, std::move(value));
    } else if (name != kActivationType) {
      of_activation.emplace_back(rest, std::move(value));
    }
  }
  std::string text = element(depth, "Parameters", own);
  if (activation.is_null()) return text;
  return text + element(depth, "Activation",
                        followed_by({{"type", activation}}, member(node.details, "activation_attributes")),
                        element(depth + 1, "Parameters", of_activation));
}

std::string layer_element(std::size_t depth, const Node& node, const Value::List& inputs) {
  std::string children = parameter_elements(depth + 1, node);
  for (const Value& set : list_in(member(node.details, "sets"))) children += element(depth + 1, "Set", *set.map());
  for (const Value& absorbed : list_in(member(node.details, "members"))) {
    children +=
        element(depth + 1, "Member",
                with_inputs({{"name", absorbed["name"]}, {"type", absorbed["type"]}}, list_in(absorbed["inputs"])));
  }
  children += unknown_elements(depth + 1, list_in(member(node.details, "unknown_elements")));
  Value::Map attributes =
      followed_by({{"name", node.name}, {"type", node.type}}, member(node.details, "layer_attributes"));
  return element(depth, "Layer", with_inputs(std::move(attributes), inputs), children);
}

}  // namespace

std::string write_model(const Graph& graph, const Value::Map& graph_details) {
  std::vector<const Node*> nodes;
  for (const Node& node : graph.nodes) nodes.push_back(&node);
  std::sort(nodes.begin(), nodes.end(), [](const Node* a, const Node* b) { return a->name < b->name; });
  const std::string* templates = member(graph_details, "templates").text();
  std::string children = templates ? *templates : "";
  for (const Node* node : nodes) {
    Value::List inputs;
    for (const Port& port : node->inputs) {
      for (const std::size_t value : port.values) {
        if (!graph.values[value].tensor) inputs.emplace_back(graph.values[value].name);
      }
    }
    children += layer_element(1, *node, inputs);
  }
  children += unknown_elements(1, list_in(member(graph_details, "unknown_elements")));
  return "<?xml version=\"1.0\"?>\n" +
         element(0, "NetworkModel", followed_by({}, member(graph_details, "model_attributes")), children);
}

std::string write_templates(const Document& document) {
  std::string text;
  for (const auto& [name, declared] : document.templates) {
    std::string children;
    for (const Layer& layer : declared.layers) {
      Node node{.name = layer.name, .type = layer.type, .details = layer.details};
      node.attributes.assign(layer.parameters.begin(), layer.parameters.end());
      children += layer_element(2, node, list_in(Value::list_of(layer.inputs)));
    }
    text += element(1, "Template", declared.attributes, children + unknown_elements(2, declared.unknown_elements));
  }
  return text;
}

}  // namespace weighbridge::nvneural
