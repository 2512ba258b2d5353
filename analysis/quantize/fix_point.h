#pragma once

#include <span>

#include "analysis/quantize/measure.h"

namespace weighbridge {

// Finds the fix point with the least squared error on one tensor, a few candidates to a read.
//
// It starts at the finest that clips nothing, since a coarser grid has no point nearer to any value. Each later one
// clips more, and the search ends when that alone is known to cost more than the best so far.
class FixPointSearch {
 public:
  static constexpr int kCandidatesPerRead = 3;

  // [low, high] holds the tensor's finite values.
  FixPointSearch(const Scheme& scheme, double low, double high);

  // Empty when the search is over.
  std::vector<Quantizer> candidates() const;
  // One for each of candidates().
  void take(std::span<const Outcome> outcomes);
  const Outcome& best() const { return best_; }

 private:
  Quantizer quantizer_;  // With the next fix point to try.
  Outcome best_;
  bool has_best_ = false;
  bool is_over_ = false;
};

}  // namespace weighbridge
