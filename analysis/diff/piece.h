#pragma once

#include <algorithm>

#include "analysis/diff/measure.h"
#include "analysis/task_graph.h"

namespace weighbridge::diff {

// Counts the channels whose excess of error over allowance is above a slack, and keeps the worst.
struct ChannelTally {
  std::uint64_t count = 0;
  std::uint64_t worst = 0;
  double worst_excess = 0;

  void add(std::uint64_t first, std::span<const double> excesses, double slack) {
    for (std::size_t i = 0; i < excesses.size(); ++i) {
      count += excesses[i] > slack ? 1 : 0;
      if (excesses[i] > std::max(slack, worst_excess)) *this = {count, first + i, excesses[i]};
    }
  }
  void merge(const ChannelTally& later) {
    const std::uint64_t total = count + later.count;
    if (later.worst_excess > worst_excess) *this = later;
    count = total;
  }
};

struct Partial {
  Measurement found;
  double allowed = 0;  // Over the tiles that were looked at by channel.
  ChannelTally rows;
  std::vector<double> columns;

  void merge(Partial&& later) {
    if (later.found.error.max_error > found.error.max_error) found.max_error_at = later.found.max_error_at;
    if (!found.first_nonfinite_change) found.first_nonfinite_change = later.found.first_nonfinite_change;
    found.error.merge(later.found.error);
    for (const auto side : {&Measurement::steps_of_a, &Measurement::steps_of_b}) {
      (found.*side).squares += (later.found.*side).squares;
      (found.*side).largest = std::max((found.*side).largest, (later.found.*side).largest);
    }
    allowed += later.allowed;
    rows.merge(later.rows);
    if (columns.empty()) return columns.swap(later.columns);
    for (std::size_t i = 0; i < later.columns.size(); ++i) columns[i] += later.columns[i];
  }
};

// Of whole rows of `row_length` values, which is 0 for a pair without channels.
Partial measure_piece(const Aligned& pair, const Piece& piece, std::uint64_t row_length);

SquaredAllowance allowance_of(const Aligned& pair);
// Channels that cross fitted blocks are allowed this, and a mean channel's allowance besides.
double sacrifice_in_rows(const Aligned& pair);
double sacrifice_in_columns(const Aligned& pair);

}  // namespace weighbridge::diff
