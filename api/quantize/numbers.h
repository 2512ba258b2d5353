#pragma once

#include "analysis/quantize/buffer.h"
#include "decoders/bytes.h"
#include "decoders/shape.h"

namespace weighbridge {

struct GivenNumbers {
  Shape shape;
  std::uint64_t count = 0;
  ReadNumbers read;  // Borrows the body.
};

// A .npy file, or JSON: a number, an array (nested for a shape), or what `unpack` answers.
// Throws Failure::BadRequest for anything else.
GivenNumbers numbers_in(Bytes body);

}  // namespace weighbridge
