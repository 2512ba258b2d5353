#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "analysis/job.h"
#include "kernels/moments.h"
#include "kernels/round_mode.h"

namespace weighbridge {

// How values become the codes of a bare buffer: value = (code - zero_point) * scale.
struct BufferEncoding {
  const ElementType* type;
  std::optional<double> scale;  // With one, integer codes are rounded. Without, a value must be whole.
  double zero_point = 0;
  RoundMode mode = RoundMode::ToEven;
  bool saturates = false;
};

// Fills `out` with the values from `first` on. Exact holds every 64-bit integer.
using ReadNumbers = std::function<void(std::uint64_t first, std::span<Exact> out)>;

// Throws Failure::BadRequest, with its index, for the first value that the type cannot hold.
std::string pack_buffer(Job& job, const BufferEncoding& encoding, std::uint64_t count, const ReadNumbers& read);

}  // namespace weighbridge
