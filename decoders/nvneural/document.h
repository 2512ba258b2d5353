#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "decoders/format.h"

// One XML file as it is written, before its templates are linked.
namespace weighbridge::nvneural {

inline constexpr std::string_view kActivationPrefix = "act.";
inline constexpr std::string_view kActivationType = "act.type";

struct Override {
  std::string target;  // The layer's name within the instance: <scope>_<layer>.
  std::string parameter;
  std::string value;
};

struct Layer {
  std::string name;
  std::string type;
  std::vector<std::string> inputs;
  std::map<std::string, std::string> parameters;  // With the activation's, as act.<name>.
  std::string template_name;
  std::vector<Override> overrides;
  Value::Map details;      // What writing it back needs, as Node::details.
  std::uint64_t text = 0;  // About the bytes that a copy takes.
};

using Body = std::vector<Layer>;  // In name order.

struct Template {
  std::optional<std::string> source;
  Body layers;
  Value::Map attributes;
  Value::List unknown_elements;
};

struct Document {
  const Part* part;
  std::string name;
  std::string version;    // As in the file, before any upgrade.
  Value::Map attributes;  // The root's.
  std::map<std::string, Template> templates;
  Body layers;
  Value::List unknown_elements;
  std::vector<std::string> warnings;
  std::string fault;  // The first layer or template that is not valid. The rest is then incomplete.
};

bool has_model_root(Bytes content);

// Throws when the file is no well-formed model of a known version.
Document read_document(const Part& part, const ReadOptions& options);

// Whether an attribute may have this name, as a parameter must.
bool is_xml_name(std::string_view name);

// The load option `name`, which is on unless the request turns it off.
bool is_on(const ReadOptions& options, std::string_view name);

// The items of a comma-separated list, without the spaces around them.
std::vector<std::string> split_list(std::string_view text);

// What `source` names from within `from`: in its folder, else in an include folder. Null when there is none.
const Part* find_include(const Part& from, std::string_view source, const DecodeContext& context);

}  // namespace weighbridge::nvneural
