#pragma once

#include <cstdint>
#include <string_view>

#include "decoders/graph.h"

namespace weighbridge::onnx {

// Ports are separated by spaces. The last may end in * and then takes all the remaining values.
struct Operator {
  std::string_view type;
  Category category;
  std::string_view inputs;
  std::string_view outputs;
  std::int64_t last_opset = INT64_MAX;  // For ports that a later version changed.
};

inline constexpr std::string_view kMicrosoftDomain = "com.microsoft";

inline bool is_standard_domain(std::string_view domain) { return domain.empty() || domain == "ai.onnx"; }

// Null for an operator that is not known. `opset` is the version of the standard domain.
const Operator* find_operator(std::string_view domain, std::string_view type, std::int64_t opset);

}  // namespace weighbridge::onnx
