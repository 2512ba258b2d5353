#pragma once

#include <vector>

#include "analysis/job.h"
#include "analysis/slice.h"

namespace weighbridge {

enum class Reduction : std::uint8_t {
  Largest,  // The value of largest magnitude, with its sign.
  Mean,
};

struct GridSize {
  std::uint64_t rows;
  std::uint64_t columns;
};

// How many leading axes make the rows when a shape is folded as nearly square as it can be.
std::size_t squarest_fold(const Shape& shape);
GridSize folded(const Shape& shape, std::size_t fold);

// Reduces a matrix to `cells`, which is no larger either way. Cell p of P along n values covers those from
// p * n / P up to (p + 1) * n / P. Every value counts, and a cell with a NaN or an infinity is not finite itself.
std::vector<double> reduce_to_cells(Job& job, const View& values, GridSize matrix, GridSize cells, Reduction reduction);

}  // namespace weighbridge
