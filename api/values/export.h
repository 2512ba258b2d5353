#pragma once

#include <memory>

#include "analysis/reader.h"
#include "analysis/slice.h"
#include "api/operation.h"

namespace weighbridge {

// Both stream, so the size does not matter. `owner` keeps the array's bytes alive meanwhile.

// Version 1.0, little-endian, C order. A type that NumPy lacks is widened to the narrowest that holds it.
Response npy_response(const Array& array, std::shared_ptr<const void> owner);
// A line for each row of the last axis; a line for each value when there is only one axis.
Response csv_response(const Array& array, std::shared_ptr<const void> owner);

// Calls take(value) with each value of the range as a float, double, std::int64_t or std::uint64_t.
template <class Take>
void for_each_element(const View& view, std::uint64_t first, std::uint64_t count, const Take& take) {
  const auto each = [&]<class Read, class Element>(Read, Element) {
    for_each_tile<Read>(view, first, count, [&](std::span<const Read> tile, std::uint64_t) {
      for (const Read value : tile) take(static_cast<Element>(value));
    });
  };
  if (view.lane == Lane::Uint64) return each(std::int64_t{}, std::uint64_t{});
  if (view.integral) return each(std::int64_t{}, std::int64_t{});
  with_float_type(view, [&](auto type) { each(type, type); });
}

}  // namespace weighbridge
