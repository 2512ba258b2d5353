#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "decoders/flatbuffers/operator_table.h"
#include "decoders/flatbuffers/schema.h"

namespace weighbridge::tosa {

// What the numbers in a file mean. The two drafts were written under the stamps of 1.0 and 1.1.
enum class Edition : std::uint8_t { V0_80, V0_90, Draft2024, Draft2025, V1_0, V1_1 };

// The schema with the numbering of 0.x, or of 1.x.
const flat::Schema& schema_v0();
const flat::Schema& schema_v1();

// A DType.
struct DataType {
  std::string_view wire_name;  // INT8
  std::string_view dtype;      // The report's name: int8.
  std::string_view storage;    // The row of the type table.
  std::string_view spec_name;  // As the specification's tables have it: i8_t.

  bool is_shape() const { return wire_name == "SHAPE"; }
};

class Numbering {
 public:
  explicit Numbering(Edition edition);

  Edition edition() const { return edition_; }
  bool is_draft() const { return edition_ == Edition::Draft2024 || edition_ == Edition::Draft2025; }
  // The drafts changed their attribute tables from month to month, so those have none.
  const reflection::Enum* attributes() const { return attributes_; }

  // Null or empty for a number that is not defined.
  const DataType* type(std::uint32_t code) const;
  const DataType* type_named(std::string_view wire_name) const;
  std::string_view operator_name(std::uint32_t code) const;
  const OperatorFacts* facts(std::string_view operator_name) const;

  std::size_t type_count() const { return types_.size(); }

 private:
  Edition edition_;
  std::vector<const DataType*> types_;
  const reflection::Enum* operators_;
  const reflection::Enum* attributes_;
};

// The specification's operators. 1.1 is a draft: those that it adds come without their supported types.
const OperatorTable& operators_0_80();
const OperatorTable& operators_1_0();
const OperatorTable& operators_added_in_1_1();

}  // namespace weighbridge::tosa
