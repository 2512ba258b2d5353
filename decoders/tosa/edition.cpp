#include "decoders/tosa/edition.h"

#include <array>

namespace weighbridge::embedded {
std::string_view tosa_v0_schema();
std::string_view tosa_v1_schema();
std::string_view tosa_operators_0_80();
std::string_view tosa_operators_1_0();
std::string_view tosa_operators_1_1();
}  // namespace weighbridge::embedded

namespace weighbridge::tosa {
namespace {

struct TypeRow {
  DataType type;
  Edition first = Edition::V0_80;
  Edition last = Edition::V1_1;
};

constexpr std::array kTypes{
    TypeRow{{"BOOL", "bool", "bool", "bool_t"}},
    TypeRow{{"INT4", "int4", "int4", "i4_t"}},
    TypeRow{{"INT8", "int8", "int8", "i8_t"}},
    TypeRow{{"INT16", "int16", "int16", "i16_t"}},
    TypeRow{{"INT32", "int32", "int32", "i32_t"}},
    TypeRow{{"INT48", "int48", "int48", "i48_t"}},
    TypeRow{{"UINT8", "uint8", "uint8", "i8_t"}},
    TypeRow{{"UINT16", "uint16", "uint16", "i16_t"}},
    TypeRow{{"FP16", "float16", "float16", "fp16_t"}},
    TypeRow{{"FP32", "float32", "float32", "fp32_t"}},
    TypeRow{{"BF16", "bfloat16", "bfloat16_wide", "bf16_t"}, Edition::V0_80, Edition::V0_90},
    TypeRow{{"BF16", "bfloat16", "bfloat16", "bf16_t"}, Edition::Draft2024},
    TypeRow{{"SHAPE", "int48", "int48", "shape_t"}, Edition::V0_80, Edition::V0_80},
    TypeRow{{"SHAPE", "int64", "int64", "shape_t"}, Edition::V0_90},
    TypeRow{{"FP8E4M3", "float8_e4m3fn", "float8_e4m3fn", "fp8e4m3_t"}, Edition::Draft2024},
    TypeRow{{"FP8E5M2", "float8_e5m2", "float8_e5m2", "fp8e5m2_t"}, Edition::Draft2024},
    TypeRow{{"FP6E2M3", "float6_e2m3", "float6_e2m3", "fp6e2m3_t"}},
    TypeRow{{"FP6E3M2", "float6_e3m2", "float6_e3m2", "fp6e3m2_t"}},
    TypeRow{{"FP4E2M1", "float4_e2m1", "float4_e2m1", "fp4e2m1_t"}},
    TypeRow{{"FP8UE8M0", "float8_e8m0", "float8_e8m0", "fp8ue8m0_t"}},
    TypeRow{{"INT64", "int64", "int64", "i64_t"}},
    TypeRow{{"MXINT8", "xint8", "int8", "mxint8_t"}},
};

}  // namespace

const flat::Schema& schema_v0() {
  static const flat::Schema schema(embedded::tosa_v0_schema());
  return schema;
}

const flat::Schema& schema_v1() {
  static const flat::Schema schema(embedded::tosa_v1_schema());
  return schema;
}

Numbering::Numbering(Edition edition)
    : edition_(edition),
      operators_(&(edition < Edition::Draft2025 ? schema_v0() : schema_v1()).enumeration("Op")),
      attributes_(nullptr) {
  const flat::Schema& schema = edition < Edition::V1_0 ? schema_v0() : schema_v1();
  if (!is_draft()) attributes_ = &schema.enumeration("Attribute");
  const reflection::Enum& codes = schema.enumeration("DType");
  for (const TypeRow& row : kTypes) {
    const std::optional<std::int64_t> code = flat::enum_value(codes, row.type.wire_name);
    if (!code || edition < row.first || edition > row.last) continue;
    types_.resize(std::max<std::size_t>(types_.size(), *code + 1));
    types_[*code] = &row.type;
  }
}

const DataType* Numbering::type(std::uint32_t code) const { return code < types_.size() ? types_[code] : nullptr; }

const DataType* Numbering::type_named(std::string_view wire_name) const {
  for (const DataType* candidate : types_) {
    if (candidate != nullptr && candidate->wire_name == wire_name) return candidate;
  }
  return nullptr;
}

std::string_view Numbering::operator_name(std::uint32_t code) const {
  constexpr std::uint32_t kYield = 72;  // It pushed the later ones up by one.
  if (edition_ != Edition::Draft2025 || code < kYield) return flat::enum_name(*operators_, code);
  return code == kYield ? "YIELD" : flat::enum_name(*operators_, code - 1);
}

const OperatorFacts* Numbering::facts(std::string_view operator_name) const {
  using Table = const OperatorTable& (*)();
  const bool old = edition_ < Edition::Draft2024;
  for (const Table table : {old ? operators_0_80 : operators_1_0, old ? operators_1_0 : operators_added_in_1_1,
                            old ? operators_added_in_1_1 : operators_0_80}) {
    if (const OperatorFacts* found = table().named(operator_name)) return found;
  }
  return nullptr;
}

const OperatorTable& operators_0_80() {
  static const OperatorTable table{embedded::tosa_operators_0_80()};
  return table;
}

const OperatorTable& operators_1_0() {
  static const OperatorTable table{embedded::tosa_operators_1_0()};
  return table;
}

const OperatorTable& operators_added_in_1_1() {
  static const OperatorTable table{embedded::tosa_operators_1_1()};
  return table;
}

}  // namespace weighbridge::tosa
