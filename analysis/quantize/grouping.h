#pragma once

#include <algorithm>
#include <cstdint>

#include "decoders/bytes.h"
#include "kernels/element_type.h"

namespace weighbridge {

// Which values of one tensor share a scale. The tensor is rows of `row` values, and each row is cut into runs of `run`
// values, of which the last may be short. A cell is one run or, when `is_shared`, the same run of every row.
struct Grouping {
  std::uint64_t count = 0;
  std::uint64_t row = 1;
  std::uint64_t run = 1;
  bool is_shared = false;

  // Longer cells are not held in memory while their range is found.
  static constexpr std::uint64_t kLongestHeldCell = 1 << 15;

  bool operator==(const Grouping&) const = default;

  std::uint64_t runs_per_row() const { return divide_up(row, run); }
  std::uint64_t cells() const { return count == 0 ? 0 : runs_per_row() * (is_shared ? 1 : count / row); }
  // Most groupings are one row, and these divisions are a good part of the cost of a tile.
  std::uint64_t column_at(std::uint64_t position) const { return position < row ? position : position % row; }
  std::uint64_t cell_at(std::uint64_t position) const {
    if (position < row) return position / run;
    return (is_shared ? 0 : position / row * runs_per_row()) + position % row / run;
  }
  // Whether the ranges of the cells take a pass of their own.
  bool needs_range_pass() const { return is_shared || run > kLongestHeldCell; }

  // Short shared rows would be a call each. They are worked on many at a time, with a cell for each value: cell i of
  // the result stands for cell_at(i). Any other grouping stays as it is.
  Grouping unrolled() const {
    constexpr std::uint64_t kShortestLoneRow = 256;
    if (!is_shared || row >= kShortestLoneRow || count < 8 * kTileValues) return *this;
    return {count, divide_up(kTileValues, row) * row, 1, true};
  }

  // Where the run that holds `position` ends.
  std::uint64_t run_end(std::uint64_t position) const {
    const std::uint64_t column = column_at(position);
    return position + std::min(run - column % run, row - column);
  }
  // The first start of a run at or after `position`.
  std::uint64_t next_run_start(std::uint64_t position) const { return position == 0 ? 0 : run_end(position - 1); }

  // Calls visit(offset, length, cell) over [first, first + length), in segments whose value i is in cell + i / run.
  template <class Visit>
  void for_each_segment(std::uint64_t first, std::size_t length, const Visit& visit) const {
    for (std::size_t done = 0; done < length;) {
      const std::uint64_t position = first + done;
      const std::uint64_t column = column_at(position);
      const std::uint64_t end = column % run == 0 ? position + row - column : run_end(position);
      const std::size_t taken = std::min<std::uint64_t>(length - done, end - position);
      visit(done, taken, cell_at(position));
      done += taken;
    }
  }
};

}  // namespace weighbridge
