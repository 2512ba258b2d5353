#pragma once

#include <vector>

#include "analysis/job.h"
#include "decoders/view.h"
#include "kernels/moments.h"

namespace weighbridge {

// For a pass that does not find what an earlier one counted.
[[noreturn]] void values_changed();

// Keys order as the values do. Those of a 64-bit integer view are its integers; all others are float64.
std::uint64_t order_key(const View& view, Exact value);
Exact keyed_value(const View& view, std::uint64_t key);

// The value wanted is number `rank`, from 0, among the `population` finite values other than zero with keys from
// `low` to `high`. The ranges of two searches are equal or apart.
struct Search {
  std::uint64_t low;
  std::uint64_t high;
  std::uint64_t population;
  std::uint64_t rank;
};

// Each pass over the view either collects a range's values or, where they are too many, narrows it by a radix digit.
std::vector<Exact> select_values(Job& job, const View& view, std::vector<Search> searches);

}  // namespace weighbridge
