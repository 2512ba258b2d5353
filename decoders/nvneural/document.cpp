#include "decoders/nvneural/document.h"

#include <algorithm>
#include <unordered_set>

#include "decoders/error.h"
#include "decoders/nvneural/xml.h"

namespace weighbridge::nvneural {
namespace {

std::uint64_t text_in(const Value& value) {
  std::uint64_t bytes = sizeof(Value) + (value.text() ? value.text()->size() : 0);
  if (const Value::List* list = value.list()) {
    for (const Value& item : *list) bytes += text_in(item);
  }
  if (const Value::Map* map = value.map()) {
    for (const auto& [key, item] : *map) bytes += key.size() + text_in(item);
  }
  return bytes;
}

void upgrade(Layer& layer) {
  if (layer.type == "upscale") layer.type = "upsample";
  const auto old = layer.parameters.find("zero_padding");
  if (layer.type != "convolution" || old == layer.parameters.end()) return;
  if (old->second != "true" && old->second != "false") return;
  layer.parameters.emplace("padding", old->second == "true" ? "same" : "valid");
  layer.parameters.erase(old);
}

class Reader {
 public:
  Reader(Document& document, bool upgrades) : document_(document), upgrades_(upgrades) {}

  // The children of the root or of an inner template.
  Body read_body(pugi::xml_node parent, Value::List& unknown) {
    Body layers;
    for (const pugi::xml_node child : parent.children()) {
      if (is(child, "Layer")) {
        layers.push_back(read_layer(child));
      } else if (is(child, "Template") && is(parent, kRoot)) {
        read_template(child);
      } else {
        keep_unknown(child, unknown);
      }
    }
    std::sort(layers.begin(), layers.end(), [](const Layer& a, const Layer& b) { return a.name < b.name; });
    for (std::size_t i = 1; i < layers.size(); ++i) {
      if (layers[i].name == layers[i - 1].name) refuse(layers[i], "is declared twice");
    }
    return layers;
  }

 private:
  [[noreturn]] void refuse(const Layer& layer, std::string_view why) const {
    fail(Failure::Damaged, "{}: layer '{}' {}", document_.part->name, layer.name, why);
  }

  std::string required(pugi::xml_node element, const char* attribute) const {
    const std::string_view text = element.attribute(attribute).value();
    if (text.empty()) {
      fail(Failure::Damaged, "{}: the {} element at byte {} has no {}", document_.part->name, element.name(),
           element.offset_debug(), attribute);
    }
    return std::string(text);
  }

  void keep_unknown(pugi::xml_node node, Value::List& unknown) {
    constexpr std::size_t kMaxWarnings = 16;
    if (node.type() != pugi::node_element) return;
    unknown.emplace_back(xml_of(node));
    if (unknown_names_.size() < kMaxWarnings && unknown_names_.insert(node.name()).second) {
      document_.warnings.push_back(
          fmt::format("{}: the element {} is not understood, and is kept as it is", document_.part->name, node.name()));
    }
  }

  void read_template(pugi::xml_node element) {
    const std::string name = required(element, "name");
    Template result;
    result.attributes = attributes_of(element);
    result.layers = read_body(element, result.unknown_elements);
    if (element.attribute("src")) result.source = required(element, "src");
    if (result.source && !result.layers.empty()) {
      fail(Failure::Damaged, "{}: template '{}' has both a src and layers; keep one", document_.part->name, name);
    }
    if (!document_.templates.emplace(name, std::move(result)).second) {
      fail(Failure::Damaged, "{}: template '{}' is declared twice", document_.part->name, name);
    }
  }

  void add_parameter(Layer& layer, const std::string& name, std::string_view value) const {
    if (!layer.parameters.emplace(name, value).second) refuse(layer, fmt::format("has the parameter '{}' twice", name));
    layer.text += 2 * sizeof(std::string) + name.size() + value.size();
  }

  void read_parameters(pugi::xml_node element, std::string_view prefix, Layer& layer, Value::List& unknown) {
    for (const pugi::xml_attribute attribute : element.attributes()) {
      add_parameter(layer, std::string(prefix) + attribute.name(), attribute.value());
    }
    for (const pugi::xml_node child : element.children()) keep_unknown(child, unknown);
  }

  void read_activation(pugi::xml_node element, Layer& layer, Value::List& unknown) {
    if (layer.type == "template") refuse(layer, "is a template instance, which cannot have an Activation");
    add_parameter(layer, std::string(kActivationType), required(element, "type"));
    if (Value::Map others = attributes_of(element, {"type"}); !others.empty()) {
      layer.details.emplace_back("activation_attributes", std::move(others));
    }
    for (const pugi::xml_node child : element.children()) {
      if (is(child, "Parameters")) {
        read_parameters(child, kActivationPrefix, layer, unknown);
      } else {
        keep_unknown(child, unknown);
      }
    }
  }

  void read_override(pugi::xml_node element, Layer& layer) const {
    const std::string scope = element.attribute("scope").value();
    const Override& set =
        layer.overrides.emplace_back(Override{(scope.empty() ? "" : scope + "_") + required(element, "layer"),
                                              required(element, "parameter"), element.attribute("value").value()});
    if (!element.attribute("value")) refuse(layer, fmt::format("sets '{}' without a value", set.parameter));
    if (!is_xml_name(set.parameter)) refuse(layer, fmt::format("sets '{}', which is no parameter name", set.parameter));
  }

  void read_children(pugi::xml_node element, Layer& layer) {
    Value::List sets;
    Value::List members;
    Value::List unknown;
    for (const pugi::xml_node child : element.children()) {
      if (is(child, "Parameters")) {
        read_parameters(child, "", layer, unknown);
      } else if (is(child, "Activation")) {
        read_activation(child, layer, unknown);
      } else if (is(child, "Set") && layer.type == "template") {
        read_override(child, layer);
        sets.emplace_back(attributes_of(child));
      } else if (is(child, "Member")) {
        members.emplace_back(Value::Map{{"name", required(child, "name")},
                                        {"type", required(child, "type")},
                                        {"inputs", Value::list_of(split_list(child.attribute("input").value()))}});
      } else {
        keep_unknown(child, unknown);
      }
    }
    if (!sets.empty()) layer.details.emplace_back("sets", std::move(sets));
    if (!members.empty()) layer.details.emplace_back("members", std::move(members));
    if (!unknown.empty()) layer.details.emplace_back("unknown_elements", std::move(unknown));
  }

  Layer read_layer(pugi::xml_node element) {
    Layer layer;
    layer.name = required(element, "name");
    layer.type = element.attribute("type").value();
    layer.inputs = split_list(element.attribute("input").value());
    if (layer.name.find_first_of(",:") != std::string::npos) refuse(layer, "has a comma or colon in its name");
    if (layer.type.empty()) refuse(layer, "has no type");
    if (layer.type == "input" && !layer.inputs.empty()) refuse(layer, "is an input, so it cannot have inputs");
    if (layer.type == "output" && layer.inputs.size() != 1)
      refuse(layer, "is an output, so it needs exactly one input");
    if (layer.type == "template") layer.template_name = required(element, "template");
    if (Value::Map others = attributes_of(element, {"name", "type", "input"}); !others.empty()) {
      layer.details.emplace_back("layer_attributes", std::move(others));
    }
    read_children(element, layer);
    if (upgrades_) upgrade(layer);
    layer.text += layer.name.size() + layer.type.size();
    for (const auto& detail : layer.details) layer.text += text_in(detail.second);
    return layer;
  }

  Document& document_;
  bool upgrades_;
  std::unordered_set<std::string_view> unknown_names_;
};

}  // namespace

Document read_document(const Part& part, const ReadOptions& options) {
  pugi::xml_document xml;
  parse(part, options.limits, xml);
  pugi::xml_node root = xml.document_element();
  Document document{.part = &part, .name = root.attribute("name").value()};
  document.version = root.attribute("version").as_string("1");
  if (document.version != "1" && document.version != "2") {
    fail(Failure::Damaged, "{} has version '{}'; only versions 1 and 2 are known", part.name, document.version);
  }
  const bool upgrades = is_on(options, "upgrade") && document.version == "1";
  if (upgrades) (root.attribute("version") ? root.attribute("version") : root.append_attribute("version")) = "2";
  document.attributes = attributes_of(root);
  try {
    document.layers = Reader(document, upgrades).read_body(root, document.unknown_elements);
  } catch (const Error& error) {
    document.fault = error.what();
  }
  return document;
}

bool is_xml_name(std::string_view name) {
  const auto starts = [](unsigned char c) { return std::isalpha(c) != 0 || c == '_' || c >= 0x80; };
  const auto continues = [&](unsigned char c) { return starts(c) || std::isdigit(c) != 0 || c == '.' || c == '-'; };
  return !name.empty() && starts(name.front()) && std::all_of(name.begin(), name.end(), continues);
}

bool is_on(const ReadOptions& options, std::string_view name) {
  const Value& choice = member(options.choices, name);
  const std::string text = choice.is_null() ? "true" : to_text(choice);
  if (text != "true" && text != "false") fail(Failure::BadRequest, "{} is true or false, not '{}'", name, text);
  return text == "true";
}

std::vector<std::string> split_list(std::string_view text) {
  std::vector<std::string> items;
  if (text.find_first_not_of(kSpace) == std::string_view::npos) return items;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(',', start), text.size());
    std::string_view item = text.substr(start, end - start);
    item.remove_prefix(std::min(item.find_first_not_of(kSpace), item.size()));
    items.emplace_back(item.substr(0, item.find_last_not_of(kSpace) + 1));
    start = end + 1;
  }
  return items;
}

const Part* find_include(const Part& from, std::string_view source, const DecodeContext& context) {
  if (source.find(':') != std::string_view::npos) return nullptr;  // A drive letter or a URL.
  if (const Part* part = context.parts.resolve(from, source)) return part;
  const std::string* folders = member(context.options.choices, "include").text();
  if (!folders || source.starts_with('/') || source.starts_with('\\')) return nullptr;
  for (const std::string& folder : split_list(*folders)) {
    if (const Part* part = context.parts.resolve(Part{}, fmt::format("{}/{}", folder, source))) return part;
  }
  return nullptr;
}

}  // namespace weighbridge::nvneural
