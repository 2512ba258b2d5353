#pragma once

#include "kernels/element_type.h"

namespace weighbridge {

// A row of the type table, or int<N> or uint<N> for any N up to 48, as one string of bits. Only our own packed files
// and bare buffers hold the odd widths, so they stay out of the table, where another format's 12-bit type would find
// them. Every width above 16 has a lane of 64 bits.
const ElementType* find_code_type(std::string_view name);

struct BitStringKernels {
  bool (*encode)(const void* values, std::size_t count, unsigned bits, bool is_signed, std::byte* out);
};

}  // namespace weighbridge
