#include "api/inspect/distribution_output.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "analysis/distribution/bins.h"
#include "api/report/tensor_json.h"
#include "api/text.h"

namespace weighbridge {
namespace {

constexpr std::size_t kSparklineBars = 16;
constexpr std::size_t kMostBars = 32;

std::optional<double> if_finite(Exact value) {
  return std::isfinite(value) ? std::optional(static_cast<double>(value)) : std::nullopt;
}

// Each `group` neighbouring bins as one.
std::vector<std::uint64_t> coarsened(const std::vector<std::uint64_t>& counts, std::size_t group) {
  std::vector<std::uint64_t> bars(divide_up(counts.size(), group));
  for (std::size_t bin = 0; bin < counts.size(); ++bin) bars[bin / group] += counts[bin];
  return bars;
}

// At least 1 for a bar that holds anything.
std::size_t scaled_up(std::uint64_t count, const std::vector<std::uint64_t>& bars, std::size_t longest) {
  const auto largest = static_cast<double>(*std::max_element(bars.begin(), bars.end()));
  return count == 0
             ? 0
             : static_cast<std::size_t>(std::ceil(static_cast<double>(count) / largest * static_cast<double>(longest)));
}

Bins bins_of(const Distribution& distribution, const DistributionSpec& spec) {
  return {distribution.numbers.min, distribution.numbers.max, distribution.counts.size(), spec.by_magnitude};
}

std::string bars_text(const Distribution& distribution, const DistributionSpec& spec, std::size_t width) {
  using Kind = TextTable::Column::Kind;
  constexpr std::size_t kNumbersWidth = 44;
  const Bins bins = bins_of(distribution, spec);
  const std::size_t group = divide_up(bins.count(), kMostBars);
  const std::vector<std::uint64_t> bars = coarsened(distribution.counts, group);
  TextTable table({{spec.by_magnitude ? "|from|" : "from", Kind::Number},
                   {"to", Kind::Number},
                   {"values", Kind::Number},
                   {"", Kind::Text}});
  for (std::size_t bar = 0; bar < bars.size(); ++bar) {
    std::string blocks;
    for (std::size_t k = scaled_up(bars[bar], bars, std::clamp<std::size_t>(width, 54, 104) - kNumbersWidth); k > 0;
         --k)
      blocks += "█";
    table.add_row({short_number(bins.edge(bar * group)),
                   short_number(bins.edge(std::min(bins.count(), (bar + 1) * group))), grouped_digits(bars[bar]),
                   blocks});
  }
  return table.render(width);
}

}  // namespace

void write_distribution(JsonWriter& json, const View& view, const Distribution& distribution,
                        const DistributionSpec& spec) {
  const Distribution::Numbers& numbers = distribution.numbers;
  json.begin_object().key("histogram").begin_object().field("min", numbers.min).field("max", numbers.max);
  json.field("counts", distribution.counts);
  if (spec.min || spec.max) json.field("below", numbers.below).field("above", numbers.above);
  if (spec.by_magnitude) {
    const Bins bins = bins_of(distribution, spec);
    json.key("edges").begin_array();
    for (std::size_t edge = 0; edge <= bins.count(); ++edge) json.value(bins.edge(edge));
    json.end_array();
  }
  json.end_object().key("quantiles").begin_object();
  for (std::size_t i = 0; i < spec.quantiles.size(); ++i) {
    json.key(fmt::format("{}", spec.quantiles[i]));
    distribution.quantiles.empty() ? void(json.null()) : write_element(json, view, distribution.quantiles[i] + 0);
  }
  json.end_object().field("skewness", if_finite(numbers.skewness)).field("kurtosis", if_finite(numbers.kurtosis));
  if (const auto& codes = numbers.codes) {
    json.key("codes")
        .begin_object()
        .field("used", codes->used)
        .field("min", codes->lowest)
        .field("max", codes->highest);
    json.field("share_at_limits", codes->share_at_limits).field("entropy_bits", codes->entropy_bits);
    json.field("scale_min", if_finite(codes->scale_min)).field("scale_max", if_finite(codes->scale_max)).end_object();
  }
  json.end_object();
}

std::string sparkline(const Distribution& distribution) {
  constexpr std::string_view kLevels[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const std::vector<std::uint64_t> bars =
      coarsened(distribution.counts, divide_up(distribution.counts.size(), kSparklineBars));
  std::string line;
  for (const std::uint64_t bar : bars) line += kLevels[scaled_up(bar, bars, std::size(kLevels) - 1)];
  return line;
}

std::string distribution_text(const View& view, const Distribution& distribution, const DistributionSpec& spec,
                              std::size_t width) {
  if (distribution.quantiles.empty() && !spec.quantiles.empty()) return "no finite values\n";
  const Distribution::Numbers& numbers = distribution.numbers;
  std::string text = bars_text(distribution, spec, width);
  if (numbers.below + numbers.above > 0) {
    text += fmt::format("{} values lie below this range and {} above\n", grouped_digits(numbers.below),
                        grouped_digits(numbers.above));
  }
  TextTable quantiles({{"quantile", TextTable::Column::Kind::Text}, {"value", TextTable::Column::Kind::Number}});
  for (std::size_t i = 0; i < distribution.quantiles.size(); ++i) {
    quantiles.add_row({fmt::format("{}", spec.quantiles[i]), element_text(view, distribution.quantiles[i] + 0)});
  }
  text += "\n" + quantiles.render(width) + "\n";
  if (std::isfinite(numbers.skewness)) {
    text += fmt::format("skewness {}, kurtosis {} (a Gaussian has 3)\n", short_number(numbers.skewness),
                        short_number(numbers.kurtosis));
  }
  if (const auto& codes = numbers.codes) {
    text += fmt::format("codes: {} used, from {} to {}; {:.2f}% at the limits; {:.2f} bits of entropy\n",
                        grouped_digits(codes->used), codes->lowest, codes->highest, 100 * codes->share_at_limits,
                        codes->entropy_bits);
    if (std::isfinite(codes->scale_min)) {
      text += fmt::format("scales: from {} to {}\n", short_number(static_cast<double>(codes->scale_min)),
                          short_number(static_cast<double>(codes->scale_max)));
    }
  }
  return text;
}

}  // namespace weighbridge
