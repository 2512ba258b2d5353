#pragma once

#include <cstdint>
#include <string_view>

#include "kernels/element_type.h"

namespace weighbridge::testing {

// Value `index` of stored bytes, by the formula that defines the type: one value at a time, with no SIMD.
long double reference_value(const ElementType& type, const std::uint8_t* bytes, std::uint64_t index);

}  // namespace weighbridge::testing
