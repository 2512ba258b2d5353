#pragma once

#include <algorithm>
#include <cstring>
#include <functional>
#include <vector>

#include "kernels/counting.h"

namespace weighbridge {

// Judged by some neighbours from all over. It decides only how quick the counting is.
template <class Code>
bool has_repeats(const void* codes, std::size_t count) {
  constexpr std::size_t kPairs = 32;
  std::size_t equal = 0;
  for (std::size_t pair = 0; count > 1 && pair < kPairs; ++pair) {
    const auto* code = static_cast<const std::byte*>(codes) + (count - 1) * pair / kPairs * sizeof(Code);
    equal += std::memcmp(code, code + sizeof(Code), sizeof(Code)) == 0 ? 1 : 0;
  }
  return equal > 1;
}

// The tables that one piece counts into.
class Counters {
 public:
  explicit Counters(std::size_t slots) : slots_(slots), tables_(slots + kSpareSlots) {}

  // One table is quickest, unless the same slot comes up again and again. It may be changed at any time.
  void expect_repeats(bool has_repeats) {
    stride_ = has_repeats ? full_stride() : 0;
    if (has_repeats) tables_.resize(kCountTables * full_stride());
  }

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
    for (std::size_t table = 1; (table + 1) * full_stride() <= tables_.size(); ++table) {
      const std::uint32_t* other = tables_.data() + table * full_stride();
      std::transform(other, other + slots_, tables_.begin(), tables_.begin(), std::plus());
    }
    tables_.resize(slots_);
    return std::move(tables_);
  }

 private:
  // Odd, which keeps a slot's counters out of one cache set.
  std::size_t full_stride() const { return slots_ + kSpareSlots + 80; }

  std::size_t slots_;
  std::size_t stride_ = 0;
  std::vector<std::uint32_t> tables_;
};

}  // namespace weighbridge
