#pragma once

#include <span>
#include <string>
#include <string_view>

#include "decoders/bytes.h"
#include "decoders/shape.h"

namespace weighbridge {

struct TosaConstant {
  std::string name;
  std::string dtype;  // The report's name: int4, int48, bfloat16.
  Shape shape;
  Bytes data;  // Packed as the type table has it. bfloat16 is 2 bytes a value, and is widened here for 0.80.
};

// A binary TOSA file whose one block has a CONST operator for each constant, and returns them all.
// `version` is "0.80" or "1.0". Throws Failure::BadRequest for another version, a dtype that the version lacks or a
// repeated name, and Failure::OverLimit for what does not fit a FlatBuffer's 2 GiB.
std::string write_tosa_constants(std::span<const TosaConstant> constants, std::string_view version);

// The same refusal of a version or dtype, for callers that want it before they pack anything.
void check_tosa_dtype(std::string_view dtype, std::string_view version);

}  // namespace weighbridge
