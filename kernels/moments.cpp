#include "kernels/moments.h"

#include <algorithm>
#include <cmath>

namespace weighbridge {

Moments Moments::of_repeated(Exact value, std::uint64_t count) {
  if (count == 0) return {};
  if (std::isnan(value)) return {.nan = count};
  if (std::isinf(value)) return {.inf = count};
  return {.min = value, .max = value, .pivot = value, .finite = count, .zeros = value == 0 ? count : 0};
}

Moments Moments::of_sums(const Sums& sums, std::uint64_t count) {
  Moments moments{.finite = count - sums.nan - sums.inf, .zeros = sums.zeros, .nan = sums.nan, .inf = sums.inf};
  if (moments.finite == 0) return moments;
  moments.min = sums.min;
  moments.max = sums.max;
  if (sums.min == sums.max) {
    moments.pivot = sums.min;
    return moments;
  }
  const Exact unit = sums.exponent == 0 ? 1 : std::ldexp(Exact{1}, sums.exponent);
  const Exact mean = sums.sum / static_cast<Exact>(moments.finite);
  moments.pivot = sums.pivot;
  moments.offset = mean * unit;
  moments.squared_deviations = std::max<Exact>(0, sums.squares - sums.sum * mean) * unit * unit;
  return moments;
}

void Moments::merge(const Moments& other) {
  zeros += other.zeros;
  nan += other.nan;
  inf += other.inf;
  if (other.finite == 0) return;
  if (finite == 0) {
    *this = {other.min, other.max, other.pivot, other.offset, other.squared_deviations, other.finite, zeros, nan, inf};
    return;
  }
  // Chan's update.
  const Exact delta = (other.pivot - pivot) + (other.offset - offset);
  const Exact share = static_cast<Exact>(other.finite) / static_cast<Exact>(finite + other.finite);
  squared_deviations += other.squared_deviations + delta * delta * share * static_cast<Exact>(finite);
  offset += delta * share;
  finite += other.finite;
  min = std::min(min, other.min);
  max = std::max(max, other.max);
}

double Moments::mean() const { return static_cast<double>(std::clamp(pivot + offset, min, max)); }

double Moments::std() const {
  return min == max ? 0 : static_cast<double>(std::sqrt(squared_deviations / static_cast<Exact>(finite)));
}

double Moments::rms() const {
  const Exact centre = pivot + offset;
  return static_cast<double>(std::sqrt(centre * centre + squared_deviations / static_cast<Exact>(finite)));
}

double Moments::largest_magnitude() const { return static_cast<double>(std::max(-min, max)) + 0.0; }  // Not -0.

}  // namespace weighbridge
