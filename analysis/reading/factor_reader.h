#pragma once

#include <optional>

#include "analysis/reader.h"
#include "kernels/scaling.h"

namespace weighbridge {

// Hands out the scales and zero points of a range of an affine view, tile by tile, spreading as few as it can.
template <class T>
class FactorReader {
 public:
  FactorReader(const View::Affine& node, std::uint64_t first, std::uint64_t count);

  // For the next `count` values, at most kTileValues. Valid until the next call.
  AffineFactors<T> next(std::size_t count);

 private:
  std::uint64_t block_;
  std::uint64_t position_;
  TileReader<T> scales_;
  std::optional<TileReader<T>> zeros_;
};

// The length of the runs that share a scale and a zero point, if the view is made of nothing else.
std::optional<std::uint64_t> scale_run_length(const View::Affine& node);

}  // namespace weighbridge
