#pragma once

#include <span>
#include <vector>

#include "analysis/job.h"
#include "analysis/quantize/grouping.h"
#include "decoders/view.h"

namespace weighbridge {

// For each cell of a grouping, the least and greatest of zero and its finite values.
struct CellRanges {
  Grouping grouping;
  std::vector<double> low;
  std::vector<double> high;
};

// The ranges of one tensor that take a pass of their own.
class TensorRanges {
 public:
  explicit TensorRanges(const View& values) : values_(&values) {}

  // Asks for the next find_ranges to cover `grouping`. Throws Failure::OverLimit, naming the tensor `name`, when it
  // has too many cells.
  void add(const Grouping& grouping, std::string_view name);
  std::uint64_t cells() const;
  // Null when it was not added.
  const CellRanges* find(const Grouping& grouping) const;

  // One read of each tensor that has any grouping.
  friend void find_ranges(Job& job, std::span<TensorRanges> tensors);

 private:
  const View* values_;
  std::vector<CellRanges> ranges_;
};

void find_ranges(Job& job, std::span<TensorRanges> tensors);

}  // namespace weighbridge
