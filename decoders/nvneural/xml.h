#pragma once

#include <initializer_list>
#include <string>

#include <pugixml.hpp>

#include "decoders/format.h"

namespace weighbridge::nvneural {

inline constexpr std::string_view kRoot = "NetworkModel";
inline constexpr std::string_view kSpace = " \t\r\n";

inline bool is(pugi::xml_node node, std::string_view name) {
  return node.type() == pugi::node_element && node.name() == name;
}

// Throws unless `part` is well-formed XML with a model's root and no DOCTYPE.
void parse(const Part& part, const Limits& limits, pugi::xml_document& xml);

Value::Map attributes_of(pugi::xml_node element, std::initializer_list<std::string_view> except = {});

// On one line.
std::string xml_of(pugi::xml_node element);

}  // namespace weighbridge::nvneural
