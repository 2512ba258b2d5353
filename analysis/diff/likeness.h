#pragma once

#include <span>
#include <vector>

#include "analysis/diff/pair.h"

namespace weighbridge::diff {

// Samples of two operands look alike in this layout.
struct Likeness {
  std::size_t a;  // Indices in the lists that were searched.
  std::size_t b;
  Layout layout;
  double distance;
  bool is_telling;
};

enum class Wanted : std::uint8_t {
  OneToOne,    // Each is clearly the best that is left for both its operands, or ties with exact copies.
  ForEachOfA,  // The best for each, whoever else has it.
  ForEachOfB,
};

// In about linear time, whatever the number of operands of one shape. `head_counts` adds their permutations to the
// layouts that are tried.
std::vector<Likeness> find_likenesses(Job& job, std::span<const Operand> a, std::span<const Operand> b, Wanted wanted,
                                      std::span<const std::uint64_t> head_counts = {});

}  // namespace weighbridge::diff
