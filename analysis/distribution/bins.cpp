#include "analysis/distribution/bins.h"

#include <algorithm>
#include <cmath>

namespace weighbridge {

Bins::Bins(double min, double max, std::size_t count, bool by_magnitude)
    : min_(min),
      max_(max),
      count_(count),
      step_((max - min) / static_cast<double>(count)),
      by_magnitude_(by_magnitude) {
  if (!by_magnitude) return;
  const Bins exponents(std::log10(min), std::log10(max), count, false);
  for (std::size_t index = 0; index < count; ++index) {
    magnitude_edges_.push_back(index == 0 ? min : std::clamp(std::pow(10.0, exponents.edge(index)), min, max));
  }
}

double Bins::edge(std::size_t index) const {
  if (index == count_) return max_;
  if (by_magnitude_) return magnitude_edges_[index];
  const auto place = static_cast<double>(index);
  return std::isfinite(step_) ? place * step_ + min_ : std::lerp(min_, max_, place / static_cast<double>(count_));
}

std::int32_t Bins::bin_of(double value, std::int32_t near) const {
  const auto bins = static_cast<std::int32_t>(count_);
  if (by_magnitude_) value = std::abs(value);
  if (value < min_ || value >= max_) return value < min_ ? -1 : value == max_ ? bins - 1 : bins;
  // The last edge that is at most `value` lies in [low, high).
  std::int32_t low = std::clamp(near - 1, 0, bins - 1);
  std::int32_t high = std::clamp(near + 2, 1, bins);
  if (edge(low) > value) low = 0;
  if (edge(high) <= value) high = bins;
  while (high - low > 1) {
    const std::int32_t middle = (low + high) / 2;
    (edge(middle) <= value ? low : high) = middle;
  }
  return low;
}

SlotScale Bins::slot_scale(std::int32_t slots_per_bin, double epsilon) const {
  const double low = by_magnitude_ ? std::log2(min_) : min_;
  const double high = by_magnitude_ ? std::log2(max_) : max_;
  const auto bins = static_cast<double>(count_);
  const double bins_per_unit = bins / (high - low);
  // Subtracting an origin that the arithmetic holds exactly loses nothing, however narrow the range.
  const bool is_origin_exact = !by_magnitude_ && static_cast<float>(low) == low;
  const double reach = (std::abs(low) + std::abs(high) + (by_magnitude_ ? 1 : 0)) * bins_per_unit;
  const double doubt = 4 * epsilon * (bins + 2) + 4 * reach * (is_origin_exact ? 0x1p-52 : epsilon);
  // Where the arithmetic breaks down, every value is doubted.
  const bool works = std::isnormal(bins_per_unit) && doubt < 0.25;
  return {works ? low : 0,   works ? bins_per_unit : 0,
          works ? doubt : 1, static_cast<std::int32_t>(count_),
          slots_per_bin,     by_magnitude_};
}

}  // namespace weighbridge
