#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "kernels/counting.h"

namespace weighbridge {

// The tables that one piece counts into.
class Counters {
 public:
  // Where no slot comes up again and again, the tables can be one and the same, which is less to clear and add up.
  // The odd stride keeps a slot's counters out of one cache set.
  Counters(std::size_t slots, bool has_repeats)
      : slots_(slots),
        stride_(has_repeats ? slots + kSpareSlots + 80 : 0),
        tables_((kCountTables - 1) * stride_ + slots + kSpareSlots) {}

  void count_stored(const std::byte* codes, std::size_t code_bytes, std::size_t count) {
    count_stored_codes(codes, code_bytes, count, tables_.data(), stride_);
  }

  std::uint32_t* tables() { return tables_.data(); }
  std::size_t stride() const { return stride_; }
  // A counter may wrap, since only their sum matters.
  void move(std::int32_t from, std::int32_t to) {
    --tables_[from];
    ++tables_[to];
  }

  std::vector<std::uint32_t> totals() && {
    for (std::size_t table = 1; stride_ > 0 && table < kCountTables; ++table) {
      const std::uint32_t* other = tables_.data() + table * stride_;
      std::transform(other, other + slots_, tables_.begin(), tables_.begin(), std::plus());
    }
    tables_.resize(slots_);
    return std::move(tables_);
  }

 private:
  std::size_t slots_;
  std::size_t stride_;
  std::vector<std::uint32_t> tables_;
};

}  // namespace weighbridge
