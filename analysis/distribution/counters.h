#pragma once

#include <vector>

#include "kernels/counting.h"

namespace weighbridge {

// The tables that one piece counts into.
class Counters {
 public:
  // The odd stride keeps a slot's counters out of one cache set.
  explicit Counters(std::size_t slots)
      : slots_(slots), stride_(slots + kSpareSlots + 80), tables_(kCountTables * stride_) {}

  void count(const std::int32_t* slots, std::size_t count) { count_codes(slots, count, tables_.data(), stride_); }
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

  std::vector<std::uint32_t> totals() const {
    std::vector<std::uint32_t> sums(slots_);
    for (std::size_t slot = 0; slot < slots_; ++slot) {
      for (std::size_t table = 0; table < kCountTables; ++table) sums[slot] += tables_[table * stride_ + slot];
    }
    return sums;
  }

 private:
  std::size_t slots_;
  std::size_t stride_;
  std::vector<std::uint32_t> tables_;
};

inline void add_counts(std::vector<std::uint64_t>& totals, const std::vector<std::uint32_t>& counts) {
  for (std::size_t slot = 0; slot < totals.size(); ++slot) totals[slot] += counts[slot];
}

}  // namespace weighbridge
