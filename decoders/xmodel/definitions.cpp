#include "decoders/xmodel/definitions.h"

#include <unordered_set>

#include "decoders/protobuf/fields.h"

namespace weighbridge::xmodel {
namespace {

using protobuf::Field;
using protobuf::Fields;

constexpr std::string_view kWhat = "an xmodel op definition";

// occur_type is 0 REQUIRED, 1 OPTIONAL, 2 REPEATED or 3 REQUIRED_AND_REPEATED.
bool is_required(std::int64_t occurrence) { return occurrence == 0 || occurrence == 3; }

void add_input(Bytes message, Value::Map& inputs) {
  std::string_view name;
  std::string_view help;
  std::int64_t occurrence = 0;
  for (const Field& field : Fields(message, kWhat)) {
    if (field.number == 1) name = field.text();
    if (field.number == 2) occurrence = field.integer();
    if (field.number == 4) help = field.text();
  }
  inputs.emplace_back(
      name, Value::Map{{"required", is_required(occurrence)}, {"repeated", occurrence >= 2}, {"description", help}});
}

void add_attribute(Bytes message, Value::Map& attributes, Definition& definition) {
  std::string_view name;
  std::string_view help;
  std::int64_t occurrence = 0;
  Bytes fallback;
  for (const Field& field : Fields(message, kWhat)) {
    if (field.number == 1) name = field.text();
    if (field.number == 3) occurrence = field.integer();
    if (field.number == 4) fallback = field.bytes();
    if (field.number == 7) help = field.text();
  }
  // A required attribute's default is only there to give its type.
  const Value value = is_required(occurrence) ? Value() : attribute_value(fallback);
  attributes.emplace_back(name,
                          Value::Map{{"required", is_required(occurrence)}, {"default", value}, {"description", help}});
  if (value.is_null()) return;
  definition.defaults.emplace_back(name, value);
  definition.default_bytes += name.size() + fallback.size();
}

Definition read_definition(Bytes message) {
  Definition definition;
  Value::Map inputs;
  Value::Map attributes;
  std::string_view help;
  for (const Field& field : Fields(message, kWhat)) {
    if (field.number == 2) add_input(field.bytes(), inputs);
    if (field.number == 3) add_attribute(field.bytes(), attributes, definition);
    if (field.number == 4) help = field.text();
  }
  definition.description = {
      {"description", help}, {"inputs", std::move(inputs)}, {"attributes", std::move(attributes)}};
  return definition;
}

}  // namespace

std::unordered_map<std::string_view, Definition> read_definitions(const File& file) {
  std::unordered_set<std::string_view> wanted;
  for (const Op& op : file.ops) wanted.insert(op.type);
  std::unordered_map<std::string_view, Definition> definitions;
  for (const Bytes message : file.definitions) {
    const std::string_view type = protobuf::bytes_field(message, 1, kWhat).text();
    if (wanted.erase(type) > 0) definitions.emplace(type, read_definition(message));
  }
  return definitions;
}

}  // namespace weighbridge::xmodel
