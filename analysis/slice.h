#pragma once

#include <string_view>

#include "decoders/view.h"

namespace weighbridge {

// Values with their shape.
struct Array {
  ViewPtr values;
  Shape shape;
};

// NumPy's basic indexing, as it is written between the brackets: "0:4, :, ::2", "-1", "..., None".
// Throws Failure::BadRequest.
Array sliced(const Array& array, std::string_view slice);

// The indices of the value at a row-major offset.
Shape position_in(const Shape& shape, std::uint64_t offset);

// Up to `limit` values from `offset` on, in row-major order, as one dimension.
Array flat_range(const Array& array, std::uint64_t offset, std::uint64_t limit);

}  // namespace weighbridge
