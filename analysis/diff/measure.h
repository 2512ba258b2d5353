#pragma once

#include <optional>
#include <span>
#include <vector>

#include "analysis/diff/precision.h"
#include "analysis/job.h"
#include "kernels/allowance.h"
#include "kernels/comparison.h"

namespace weighbridge::diff {

struct Side {
  ViewPtr values;
  Precision precision;
};

// The two sides of a pair, in one order and one unit.
struct Aligned {
  Side a;
  Side b;
  Shape shape;
  bool is_b_transposed = false;
};

// The rows or the columns of a pair, seen as a matrix, whose error is more than their types explain.
struct UnexplainedChannels {
  std::uint64_t count = 0;
  std::uint64_t total = 0;
  // The worst of them is `length` values, `stride` apart, from `first` on.
  std::uint64_t first = 0;
  std::uint64_t length = 0;
  std::uint64_t stride = 0;

  // Few enough to be the fault themselves, and not just the view of one that is everywhere.
  bool stand_out() const { return count > 0 && 2 * count <= total; }
};

struct Measurement {
  Comparison error;
  Exact allowed_squares = 0;  // The most of error.error_squares that the two types explain.
  std::uint64_t max_error_at = 0;
  std::optional<std::uint64_t> first_nonfinite_change;
  StepSums steps_of_a;
  StepSums steps_of_b;
  UnexplainedChannels channels;

  bool is_explained_overall() const { return error.error_squares <= allowed_squares; }
  bool is_explained() const { return is_explained_overall() && channels.count == 0; }
};

// One read of each side of each pair.
std::vector<Measurement> measure_pairs(Job& job, std::span<const Aligned* const> pairs);

}  // namespace weighbridge::diff
