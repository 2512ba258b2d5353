#include "analysis/distribution/distribution.h"

#include <cmath>

#include "analysis/distribution/slot_counts.h"
#include "analysis/distribution/tally.h"
#include "analysis/statistics.h"

namespace weighbridge {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// As numpy.quantile(method="lower").
std::uint64_t rank_of(double quantile, std::uint64_t values) {
  return std::min(values - 1, static_cast<std::uint64_t>(quantile * static_cast<double>(values - 1)));
}

Bins bins_for(const DistributionSpec& spec, double lowest, double highest) {
  double min = spec.min.value_or(lowest);
  double max = spec.max.value_or(highest);
  if (min > max || (spec.by_magnitude && min <= 0)) {
    fail(Failure::BadRequest,
         "the histogram would run from {} to {}: min must not be above max, and a magnitude must be above 0", min, max);
  }
  // As NumPy, for values that are all equal.
  if (min == max && spec.by_magnitude)
    return {std::max(min / 2, std::numeric_limits<double>::denorm_min()),
            std::min(2 * max, std::numeric_limits<double>::max()), spec.bins, true};
  if (min == max) {
    min -= 0.5;
    max += 0.5;
  }
  return {min, max, spec.bins, spec.by_magnitude};
}

// `smallest` is the least magnitude above zero, or infinite.
Bins histogram_bins(const DistributionSpec& spec, const Moments& moments, double smallest) {
  if (!spec.by_magnitude) {
    return moments.finite == 0 ? bins_for(spec, spec.max.value_or(1) - 1, spec.min.value_or(0) + 1)
                               : bins_for(spec, static_cast<double>(moments.min), static_cast<double>(moments.max));
  }
  return std::isinf(smallest) ? bins_for(spec, spec.max.value_or(1), spec.min.value_or(1))
                              : bins_for(spec, smallest, moments.largest_magnitude());
}

// `by_bin` starts with the values below the range and ends with those above.
Distribution with_histogram(const Bins& bins, const std::vector<std::uint64_t>& by_bin) {
  return {{bins.edge(0), bins.edge(bins.count()), by_bin.front(), by_bin.back(), kNan, kNan},
          {by_bin.begin() + 1, by_bin.end() - 1}};
}

void set_shape(Distribution& distribution, const ShapeSums& sums, const Moments& moments) {
  if (moments.finite == 0 || moments.std() == 0) return;
  distribution.numbers.skewness = sums.cubes / static_cast<double>(moments.finite);
  distribution.numbers.kurtosis = sums.fourths / static_cast<double>(moments.finite);
}

Distribution from_tally(const Tally& tally, const Moments& moments, const DistributionSpec& spec) {
  double smallest = INFINITY;
  for (const ValueCount& entry : tally)
    smallest = entry.value != 0 ? std::min(smallest, std::abs(entry.value)) : smallest;
  const Bins bins = histogram_bins(spec, moments, smallest);
  std::vector<std::uint64_t> by_bin(bins.count() + 2);
  std::vector<std::uint64_t> cumulative;
  ShapeSums sums;
  const double mean = tally.empty() ? 0 : moments.mean();
  const double std = tally.empty() ? 0 : moments.std();
  cumulative.reserve(tally.size());
  std::int32_t bin = 0;
  double bin_end = -INFINITY;
  for (const auto& [value, count] : tally) {
    if (value >= bin_end || spec.by_magnitude) {
      bin = bins.bin_of(value, bin);
      bin_end = bins.edge(std::min<std::size_t>(bin + 1, bins.count()));
    }
    if (value != 0 || !spec.by_magnitude) by_bin[bin + 1] += count;
    cumulative.push_back(count + (cumulative.empty() ? 0 : cumulative.back()));
    const double z = std > 0 ? (value - mean) / std : 0;
    sums.cubes += static_cast<double>(count) * z * z * z;
    sums.fourths += static_cast<double>(count) * z * z * z * z;
  }
  Distribution distribution = with_histogram(bins, by_bin);
  set_shape(distribution, sums, moments);
  for (const double quantile : tally.empty() ? std::vector<double>() : spec.quantiles) {
    const auto entry = std::upper_bound(cumulative.begin(), cumulative.end(), rank_of(quantile, cumulative.back()));
    distribution.quantiles.push_back(tally[entry - cumulative.begin()].value);
  }
  return distribution;
}

// The values of these ranks. Zeros are never searched for: the count of negative values says where they lie.
std::vector<Exact> ranked_values(Job& job, const View& view, const Moments& moments, const SlotCounts& slots,
                                 const std::vector<std::uint64_t>& ranks) {
  const std::uint64_t negatives = slots.shape().negatives;
  const std::uint64_t zero = order_key(view, 0);
  const auto is_zero = [&](std::uint64_t rank) { return rank >= negatives && rank < negatives + moments.zeros; };
  std::vector<std::uint64_t> counted;
  for (const std::uint64_t rank : ranks) {
    if (!is_zero(rank)) counted.push_back(rank < negatives ? rank : rank - moments.zeros);
  }
  std::vector<Search> searches = slots.searches_for(counted);
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    if (is_zero(ranks[i])) searches.insert(searches.begin() + static_cast<std::ptrdiff_t>(i), Search{zero, zero});
  }
  return select_values(job, view, std::move(searches));
}

Distribution by_counting_slots(Job& job, const View& view, const Moments& moments, const DistributionSpec& spec) {
  const Bins bins = histogram_bins(spec.by_magnitude ? DistributionSpec{} : spec, moments, 0);
  const SlotCounts slots(job, view, moments, bins, false);
  std::vector<std::uint64_t> ranks;
  for (const double quantile : spec.quantiles) ranks.push_back(rank_of(quantile, moments.finite));
  // The values either side of zero give the least magnitude.
  const std::uint64_t negatives = slots.shape().negatives;
  if (spec.by_magnitude && negatives > 0) ranks.push_back(negatives - 1);
  if (spec.by_magnitude && negatives + moments.zeros < moments.finite) ranks.push_back(negatives + moments.zeros);
  std::vector<Exact> values = ranked_values(job, view, moments, slots, ranks);

  Distribution distribution;
  if (spec.by_magnitude) {
    double smallest = INFINITY;
    for (; values.size() > spec.quantiles.size(); values.pop_back())
      smallest = std::min(smallest, std::abs(static_cast<double>(values.back())));
    const Bins magnitudes = histogram_bins(spec, moments, smallest);
    distribution = with_histogram(magnitudes, SlotCounts(job, view, moments, magnitudes, true).by_bin());
  } else {
    std::vector<std::uint64_t> by_bin = slots.by_bin();
    by_bin[bins.bin_of(0, 0) + 1] += moments.zeros;
    distribution = with_histogram(bins, by_bin);
  }
  set_shape(distribution, slots.shape(), moments);
  distribution.quantiles = std::move(values);
  return distribution;
}

// An integer type's own limits, of which a symmetric quantizer leaves the lowest unused; otherwise the codes seen.
std::pair<double, double> code_limits(const View& codes, const Tally& tally) {
  const View::Packed* storage = views::storage_of(codes);
  if (storage == nullptr || !storage->type->is_integer()) return {tally.front().value, tally.back().value};
  const double span = std::exp2(storage->type->bits_per_value());
  return storage->type->family == Family::Signed ? std::pair(1 - span / 2, span / 2 - 1) : std::pair(0.0, span - 1);
}

std::optional<CodeUse> code_use_of(Job& job, const ViewPtr& values) {
  const ViewPtr codes = views::codes_of(values);
  const Tally tally = codes != values ? tally_codes(job, views::in_storage_order(codes)) : Tally();
  if (tally.empty()) return std::nullopt;
  const ViewPtr scale_view = views::scales_of(values);
  const Moments scales = measure_views(job, std::span(&scale_view, 1)).front();
  CodeUse use{tally.size(), tally.front().value, tally.back().value, 0, 0, scales.min, scales.max};
  const auto [lowest, highest] = code_limits(*codes, tally);
  for (const auto& [code, count] : tally) {
    const double share = static_cast<double>(count) / static_cast<double>(codes->count);
    use.entropy_bits -= share * std::log2(share);
    if (code <= lowest || code >= highest) use.share_at_limits += share;
  }
  return use;
}

}  // namespace

Distribution distribution_of(Job& job, const ViewPtr& values, const Moments& moments, const DistributionSpec& spec) {
  const ViewPtr ordered = views::in_storage_order(values);
  Distribution distribution;
  if (moments.finite == 0) {
    distribution = from_tally({}, moments, spec);
  } else if (moments.min == moments.max) {
    distribution = from_tally({{static_cast<double>(moments.min), moments.finite}}, moments, spec);
    distribution.quantiles.assign(spec.quantiles.size(), moments.min);
  } else if (const auto tally = tally_by_stored_codes(job, ordered)) {
    distribution = from_tally(*tally, moments, spec);
  } else {
    distribution = by_counting_slots(job, *ordered, moments, spec);
  }
  distribution.numbers.codes = code_use_of(job, ordered);
  return distribution;
}

}  // namespace weighbridge
