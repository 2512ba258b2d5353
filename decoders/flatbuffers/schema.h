#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "decoders/flatbuffers/operator_table.h"
#include "decoders/value.h"

namespace reflection {
struct Enum;
struct Field;
struct Object;
struct Schema;
}  // namespace reflection

namespace weighbridge::flat {

// One of our own schemas, as flatc compiled it. Names are given without their namespace.
class Schema {
 public:
  explicit Schema(std::string_view binary);

  const reflection::Object& table(std::string_view name) const;
  const reflection::Object& table(std::int32_t index) const;
  const reflection::Enum& enumeration(std::string_view name) const;
  const reflection::Enum& enumeration(std::int32_t index) const;
  // Null for a tag that the union lacks.
  const reflection::Object* union_member(const reflection::Enum& choices, std::uint8_t tag) const;

  // For a catalogue: each field's name, type, default and, for an enum, choices.
  std::vector<Argument> describe(std::string_view table_name) const;

  // The FlatBuffer that `json` spells in flatc's text form; otherwise nothing, and the reason in `error`.
  std::optional<std::string> from_json(const std::string& json, std::string& error) const;

 private:
  std::string_view binary_;
  const reflection::Schema* schema_;
};

// Empty for a value that the enum lacks.
std::string_view enum_name(const reflection::Enum& choices, std::int64_t value);
std::optional<std::int64_t> enum_value(const reflection::Enum& choices, std::string_view name);
std::string_view table_name(const reflection::Object& table);
// In the order of their declaration, without the deprecated.
std::vector<const reflection::Field*> declared_fields(const reflection::Object& table);

// A field's scalar, or an element of its vector, at `data`; its default where that is null. Enums are by name.
Value scalar_value(const Schema& schema, const reflection::Field& field, const std::uint8_t* data);

}  // namespace weighbridge::flat
