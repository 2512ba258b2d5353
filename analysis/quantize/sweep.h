#pragma once

#include <span>

#include "analysis/quantize/ranges.h"
#include "kernels/quantize.h"

namespace weighbridge {

// A scheme as it applies to one tensor.
struct Trial {
  Quantizer quantizer;
  Grouping grouping;
};

// Whether a trial on `values` is worked out in float64, not float32.
inline bool needs_doubles(const View& values, const Quantizer& quantizer) {
  return values.lane != Lane::Float32 || quantizer.is_wide();
}

// Takes what a sweep finds. `trial` is an index among its trials, and the calls for one trial come in order.
template <class T>
class SweepSink {
 public:
  virtual ~SweepSink() = default;
  // At most kTileValues values, with the factors to round them by.
  virtual void take_values(std::size_t trial, std::uint64_t position, std::span<const T> values,
                           CellFactors<T> cells) = 0;
  // The factors of the next cells. Only where the grouping needs no range pass.
  virtual void take_cells(std::size_t /*trial*/, std::span<const T> /*scales*/, std::span<const T> /*terms*/) {}
};

// Reads [first, end) of `values` once for all the trials. A cell that needs no range pass belongs wholly to the sweep
// in which it starts, so a sweep may begin late and read past `end`. What one trial gets does not depend on the others.
template <class T>
void sweep(const View& values, const TensorRanges& ranges, std::span<const Trial> trials, std::uint64_t first,
           std::uint64_t end, SweepSink<T>& sink);

// The scales, then the terms, of all the cells.
template <class T>
std::vector<T> factors_of(const Quantizer& quantizer, const CellRanges& ranges);

}  // namespace weighbridge
