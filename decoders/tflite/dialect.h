#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "decoders/flatbuffers/operator_table.h"
#include "decoders/flatbuffers/schema.h"

namespace weighbridge::tflite {

enum class Dialect : std::uint8_t { Tflite, Circle };

const flat::Schema& schema();
const OperatorTable& operators(Dialect dialect);

// The report's name for a TensorType; "type_<code>" for one that the dialect lacks.
std::string dtype_name(Dialect dialect, int code);

// The dialect's name for an option that the schema calls `name`.
std::string_view option_name(Dialect dialect, std::string_view name);

}  // namespace weighbridge::tflite
