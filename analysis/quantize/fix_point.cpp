#include "analysis/quantize/fix_point.h"

#include <cmath>

namespace weighbridge {

FixPointSearch::FixPointSearch(const Scheme& scheme, double low, double high) : quantizer_(scheme.quantizer) {
  const double largest = std::max(-low, high);
  if (largest == 0) return;
  const int lowest = lowest_fix_point(scheme.bits);
  int& fix_point = quantizer_.fix_point;
  fix_point = std::clamp(static_cast<int>(scheme.bits) - 1 - std::ilogb(largest), lowest, kHighestFixPoint);
  while (fix_point > lowest &&
         (std::ldexp(low, fix_point) < quantizer_.lowest || std::ldexp(high, fix_point) > quantizer_.highest)) {
    --fix_point;
  }
}

std::vector<Quantizer> FixPointSearch::candidates() const {
  std::vector<Quantizer> next;
  for (int i = 0; !is_over_ && i < kCandidatesPerRead && quantizer_.fix_point + i <= kHighestFixPoint; ++i) {
    next.emplace_back(quantizer_).fix_point += i;
  }
  return next;
}

void FixPointSearch::take(std::span<const Outcome> outcomes) {
  for (const Outcome& outcome : outcomes) {
    const Comparison& error = outcome.error;
    if (!has_best_ || error.error_squares < best_.error.error_squares) {
      best_ = outcome;
      best_.fix_point = quantizer_.fix_point;
      has_best_ = true;
    }
    // A value in range is at most half a step off, so the rest of the error is clipping, which only grows from here.
    const Exact rounding = std::ldexp(static_cast<Exact>(error.changed), -2 * quantizer_.fix_point - 2);
    is_over_ = is_over_ || best_.error.changed == 0 || error.error_squares - rounding >= best_.error.error_squares;
    ++quantizer_.fix_point;
  }
}

}  // namespace weighbridge
