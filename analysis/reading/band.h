#pragma once

#include "decoders/view.h"

namespace weighbridge {

// Rows [first_row, first_row + rows) of a view with two axes, written `out_stride` values apart. A transposition into
// rows that are a large power of two apart fights over a few cache sets; a line of padding makes it twice as quick.
template <class T>
void read_band(const View::Strided& node, std::uint64_t first_row, std::uint64_t rows, T* out,
               std::uint64_t out_stride);

}  // namespace weighbridge
