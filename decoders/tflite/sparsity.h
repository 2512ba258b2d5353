#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "decoders/shape.h"
#include "decoders/tflite/file.h"

namespace weighbridge::tflite {

// The row-major position in the dense `shape` of each stored value. `capacity` is how many values the buffer can hold.
// Throws Failure::Damaged when the levels do not describe distinct positions inside the shape.
std::vector<std::uint64_t> sparse_positions(const wire::SparsityParameters& sparsity, const Shape& shape,
                                            std::uint64_t capacity, std::string_view name, flat::Buffer& buffer);

}  // namespace weighbridge::tflite
