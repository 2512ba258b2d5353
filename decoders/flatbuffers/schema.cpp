#include "decoders/flatbuffers/schema.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <stdexcept>

#include <flatbuffers/idl.h>
#include <flatbuffers/reflection.h>

namespace weighbridge::flat {
namespace {

std::string_view without_namespace(std::string_view name) { return name.substr(name.rfind('.') + 1); }

template <class Definition>
const Definition& definition_named(const flatbuffers::Vector<flatbuffers::Offset<Definition>>& all,
                                   std::string_view name) {
  for (const Definition* definition : all) {
    if (without_namespace(definition->name()->string_view()) == without_namespace(name)) return *definition;
  }
  throw std::logic_error("the schema has no " + std::string(name));
}

reflection::BaseType scalar_type(const reflection::Field& field) {
  return field.type()->base_type() == reflection::Vector ? field.type()->element() : field.type()->base_type();
}

std::string type_text(const Schema& schema, const reflection::Field& field) {
  static constexpr std::array kNames{"",      "uint8",  "bool",  "int8",   "uint8",   "int16",   "uint16",
                                     "int32", "uint32", "int64", "uint64", "float32", "float64", "string"};
  const std::int32_t choices = field.type()->index();
  const std::string name(choices < 0 ? kNames.at(scalar_type(field))
                                     : without_namespace(schema.enumeration(choices).name()->string_view()));
  return field.type()->base_type() == reflection::Vector ? "[" + name + "]" : name;
}

}  // namespace

Schema::Schema(std::string_view binary) : binary_(binary), schema_(reflection::GetSchema(binary.data())) {}

const reflection::Object& Schema::table(std::string_view name) const {
  return definition_named(*schema_->objects(), name);
}
const reflection::Object& Schema::table(std::int32_t index) const { return *schema_->objects()->Get(index); }
const reflection::Enum& Schema::enumeration(std::string_view name) const {
  return definition_named(*schema_->enums(), name);
}
const reflection::Enum& Schema::enumeration(std::int32_t index) const { return *schema_->enums()->Get(index); }

const reflection::Object* Schema::union_member(const reflection::Enum& choices, std::uint8_t tag) const {
  const reflection::EnumVal* member = tag == 0 ? nullptr : choices.values()->LookupByKey(std::int64_t{tag});
  return member != nullptr ? &table(member->union_type()->index()) : nullptr;
}

std::vector<Argument> Schema::describe(std::string_view table_name) const {
  std::vector<Argument> described;
  for (const reflection::Field* field : declared_fields(table(table_name))) {
    Argument& entry = described.emplace_back(Argument{.name = field->name()->str(), .type = type_text(*this, *field)});
    if (flatbuffers::IsScalar(field->type()->base_type())) entry.default_value = scalar_value(*this, *field, nullptr);
    if (field->type()->index() < 0) continue;
    for (const reflection::EnumVal* choice : *enumeration(field->type()->index()).values()) {
      entry.choices.push_back(choice->name()->str());
    }
  }
  return described;
}

std::optional<std::string> Schema::from_json(const std::string& json, std::string& error) const {
  flatbuffers::IDLOptions options;
  options.skip_unexpected_fields_in_json = true;  // Newer writers only add fields.
  options.allow_non_utf8 = true;
  flatbuffers::Parser parser(options);
  // ParseJson, not Parse: that would follow an `include` in the text to a file.
  if (!parser.Deserialize(reinterpret_cast<const std::uint8_t*>(binary_.data()), binary_.size()) ||
      !parser.ParseJson(json.c_str())) {
    error = parser.error_;
    return std::nullopt;
  }
  return std::string(reinterpret_cast<const char*>(parser.builder_.GetBufferPointer()), parser.builder_.GetSize());
}

std::string_view enum_name(const reflection::Enum& choices, std::int64_t value) {
  const reflection::EnumVal* choice = choices.values()->LookupByKey(value);
  return choice != nullptr ? choice->name()->string_view() : std::string_view();
}

std::optional<std::int64_t> enum_value(const reflection::Enum& choices, std::string_view name) {
  for (const reflection::EnumVal* choice : *choices.values()) {
    if (choice->name()->string_view() == name) return choice->value();
  }
  return std::nullopt;
}

std::string_view table_name(const reflection::Object& table) { return without_namespace(table.name()->string_view()); }

std::vector<const reflection::Field*> declared_fields(const reflection::Object& table) {
  std::vector<const reflection::Field*> fields(table.fields()->size());
  for (const reflection::Field* field : *table.fields()) fields[field->id()] = field;
  std::erase_if(fields, [](const reflection::Field* field) { return field->deprecated(); });
  return fields;
}

Value scalar_value(const Schema& schema, const reflection::Field& field, const std::uint8_t* data) {
  const reflection::BaseType type = scalar_type(field);
  alignas(8) std::array<std::uint8_t, 8> aligned{};
  if (data != nullptr) std::memcpy(aligned.data(), data, flatbuffers::GetTypeSize(type));
  if (flatbuffers::IsFloat(type)) {
    return static_cast<float>(data != nullptr ? flatbuffers::GetAnyValueF(type, aligned.data()) : field.default_real());
  }
  const std::int64_t number =
      data != nullptr ? flatbuffers::GetAnyValueI(type, aligned.data()) : field.default_integer();
  if (type == reflection::Bool) return number != 0;
  if (field.type()->index() < 0) return number;
  const std::string_view name = enum_name(schema.enumeration(field.type()->index()), number);
  return name.empty() ? Value(number) : Value(name);
}

}  // namespace weighbridge::flat
