#include "decoders/tflite/dialect.h"

#include <array>

#include <fmt/core.h>

namespace weighbridge::embedded {
std::string_view tflite_schema();
std::string_view tflite_operators();
std::string_view circle_operators();
}  // namespace weighbridge::embedded

namespace weighbridge::tflite {

const flat::Schema& schema() {
  static const flat::Schema compiled(embedded::tflite_schema());
  return compiled;
}

const OperatorTable& operators(Dialect dialect) {
  if (dialect == Dialect::Circle) {
    static const OperatorTable circle{embedded::circle_operators(), embedded::tflite_operators()};
    return circle;
  }
  static const OperatorTable tflite{embedded::tflite_operators()};
  return tflite;
}

std::string dtype_name(Dialect dialect, int code) {
  static constexpr std::array kShared{"float32", "float16",   "int32",  "uint8",   "int64",      "string", "bool",
                                      "int16",   "complex64", "int8",   "float64", "complex128", "uint64", "resource",
                                      "variant", "uint32",    "uint16", "int4",    "bfloat16"};
  // TFLite goes on counting up, and Circle counts down from -1.
  static constexpr std::array kTflite{"int2", "uint4", "float8_e4m3fn", "float8_e5m2"};
  static constexpr std::array kCircle{"uint4", "q4_0", "q4_1", "q8_0", "q8_1", "mx_fp4", "mx_int8"};

  const auto index = static_cast<std::size_t>(code);
  if (index < kShared.size()) return kShared[index];
  if (dialect == Dialect::Tflite && index - kShared.size() < kTflite.size()) return kTflite[index - kShared.size()];
  if (dialect == Dialect::Circle && ~index < kCircle.size()) return kCircle[~index];
  return fmt::format("type_{}", code);
}

std::string_view option_name(Dialect dialect, std::string_view name) {
  if (dialect == Dialect::Circle && name == "adj_x") return "adjoint_lhs";
  if (dialect == Dialect::Circle && name == "adj_y") return "adjoint_rhs";
  return name;
}

}  // namespace weighbridge::tflite
