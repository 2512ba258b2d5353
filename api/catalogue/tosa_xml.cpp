#include <sstream>

#include <pugixml.hpp>

#include "api/catalogue/catalogue.h"
#include "decoders/error.h"
#include "decoders/tosa/edition.h"

namespace weighbridge {
namespace {

// The specification writes "-" for what does not apply.
std::string given(pugi::xml_attribute attribute) {
  const std::string_view text = attribute.value();
  return text == "-" ? "" : std::string(text);
}

std::string one_line(const char* text) {
  std::istringstream words(text);
  std::string line;
  for (std::string word; words >> word;) line += (line.empty() ? "" : " ") + word;
  return line;
}

std::string without_spaces(std::string text) {
  std::erase(text, ' ');
  return text;
}

void append(std::string& list, char separator, std::string_view item) {
  if (item.empty()) return;
  if (!list.empty()) list += separator;
  list += item;
}

Argument read_argument(pugi::xml_node node) {
  const std::string type = given(node.attribute("type"));
  const std::string lowest = given(node.child("rank").attribute("min"));
  const std::string highest = given(node.child("rank").attribute("max"));
  return {.name = node.attribute("name").value(),
          .variadic = type.ends_with("list_t"),
          .type = type,
          .element_type = given(node.attribute("tensor-element-type")),
          .shape = without_spaces(given(node.attribute("shape"))),
          .rank = without_spaces(lowest == highest ? lowest : lowest + ".." + highest),
          .description = one_line(node.child_value("description"))};
}

TypeSupport read_support(pugi::xml_node node, const std::vector<std::string>& variables,
                         const std::string& any_profile) {
  TypeSupport row;
  for (const std::string& variable : variables) row.types.emplace_back(node.attribute(variable.c_str()).value());
  for (const char* element : {"profile", "op_profile"}) {
    for (const pugi::xml_node profile : node.children(element)) {
      std::string together;
      for (const char* name : {"name", "and_name", "and_name2"}) append(together, '+', profile.attribute(name).value());
      append(row.profiles, '|', together);
    }
  }
  if (row.profiles.empty()) row.profiles = any_profile;
  return row;
}

OperatorFacts read_operator(pugi::xml_node node, const std::string& any_profile) {
  static const tosa::Numbering newest(tosa::Edition::V1_1);
  OperatorFacts facts{.name = one_line(node.child_value("name")), .group = node.parent().attribute("name").value()};
  if (facts.name.empty()) {
    fail(Failure::Damaged, "the operator at byte {} of tosa.xml has no name; give an unedited copy",
         node.offset_debug());
  }
  if (const OperatorFacts* known = newest.facts(facts.name)) facts.category = known->category;
  for (const pugi::xml_node argument : node.child("arguments").children("argument")) {
    // 0.80 has arguments that are inputs in one profile and attributes in others. Files store them as attributes.
    const std::string_view kind = argument.attribute("category").value();
    (kind == "input"    ? facts.inputs
     : kind == "output" ? facts.outputs
                        : facts.attributes)
        .push_back(read_argument(argument));
  }
  for (const pugi::xml_node type : node.child("types").children("type")) {
    facts.type_variables.emplace_back(type.attribute("name").value());
  }
  for (const pugi::xml_node support : node.children("typesupport")) {
    facts.supports.push_back(read_support(support, facts.type_variables, any_profile));
  }
  return facts;
}

std::vector<Catalogue::Profile> read_profiles(pugi::xml_node list) {
  std::vector<Catalogue::Profile> profiles;
  for (const pugi::xml_node node : list.children()) {
    if (node.type() != pugi::node_element) continue;
    profiles.push_back(
        {node.attribute("name").value(), one_line(node.attribute("description").as_string(node.child_value()))});
  }
  return profiles;
}

}  // namespace

Catalogue catalogue_from_tosa_xml(std::string_view xml) {
  pugi::xml_document document;  // It skips the DOCTYPE, and so loads no DTD and expands no entity.
  if (const pugi::xml_parse_result parsed = document.load_buffer(xml.data(), xml.size()); !parsed) {
    fail(Failure::Damaged, "this is not well-formed XML: {} at byte {}; give the tosa.xml of the TOSA specification",
         parsed.description(), parsed.offset);
  }
  const pugi::xml_node root = document.child("tosa");
  if (!root.child("operators")) {
    fail(Failure::UnknownFormat,
         "this XML has no <tosa> with <operators>; give the tosa.xml of the TOSA specification");
  }
  const pugi::xml_node version = root.child("version");
  Catalogue catalogue{"tosa",
                      fmt::format("{}.{}", version.attribute("major").value(), version.attribute("minor").value()),
                      read_profiles(root.child("profiles"))};
  std::string any_profile;
  for (const Catalogue::Profile& profile : catalogue.profiles) append(any_profile, '|', profile.name);
  for (Catalogue::Profile& extension : read_profiles(root.child("profile_extensions"))) {
    catalogue.profiles.push_back(std::move(extension));
  }
  for (const pugi::xml_node group : root.child("operators").children("operatorgroup")) {
    for (const pugi::xml_node node : group.children("operator"))
      catalogue.operators.push_back(read_operator(node, any_profile));
  }
  return catalogue;
}

}  // namespace weighbridge
