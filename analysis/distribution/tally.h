#pragma once

#include <optional>
#include <vector>

#include "analysis/job.h"
#include "decoders/view.h"

namespace weighbridge {

struct ValueCount {
  double value;
  std::uint64_t count;
};

// The distinct finite values, ascending.
using Tally = std::vector<ValueCount>;

// One counting pass, where the values follow from stored codes of at most 16 bits and there are enough to repay it.
std::optional<Tally> tally_by_stored_codes(Job& job, const ViewPtr& values);

// For the codes of a quantized tensor. Empty when they are too many and too varied to hold.
Tally tally_codes(Job& job, const ViewPtr& codes);

}  // namespace weighbridge
