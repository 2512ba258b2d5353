#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace weighbridge {

// Row-major: the last dimension varies fastest. Empty for a scalar.
using Shape = std::vector<std::uint64_t>;

inline constexpr std::size_t kMaxRank = 64;

// Throws Failure::Damaged, naming the tensor, when the product overflows or the rank is above kMaxRank.
std::uint64_t element_count(const Shape& shape, std::string_view tensor_name);

std::vector<std::int64_t> row_major_strides(const Shape& shape);

// "[64, 3, 3]"
std::string to_text(const Shape& shape);

}  // namespace weighbridge
