#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "decoders/view.h"

namespace weighbridge::diff {

// How the values of B lie against those of A: seen in `shape` and transposed by `axes`, they come in A's order.
struct Layout {
  enum class Kind : std::uint8_t {
    Same,
    Transposed,
    HeadsPermuted,    // B has each attention head's two halves interleaved, as llama.cpp has Q and K.
    HeadsUnpermuted,  // A has.
  };

  Kind kind = Kind::Same;
  Shape shape;
  std::vector<std::size_t> axes;

  bool operator==(const Layout& other) const = default;
  bool permutes_heads() const { return kind == Kind::HeadsPermuted || kind == Kind::HeadsUnpermuted; }

  ViewPtr apply(ViewPtr values_of_b) const;
  // Where the value at `position` of A lies in B.
  std::uint64_t position_in_b(std::uint64_t position) const;
};

// Without its axes of size 1.
Shape squeezed(const Shape& shape);

// Whether merging neighbouring axes of `fine` gives `coarse`.
bool merges_into(const Shape& fine, const Shape& coarse);

// The transpositions that turn one shape into the other, perhaps with a reshape on the side of lower rank.
std::vector<Layout> transpositions(const Shape& a, const Shape& b);

// Both directions, or none when the rows do not divide into that many heads with halves worth interleaving.
std::vector<Layout> head_permutations(const Shape& a, const Shape& b, std::uint64_t heads);

// All of the above.
std::vector<Layout> rearrangements(const Shape& a, const Shape& b, std::span<const std::uint64_t> head_counts);

// What turns A into B, such as "transpose(0,2,3,1)". Empty for nothing.
std::string layout_text(const Layout& layout, const Shape& a, const Shape& b);

}  // namespace weighbridge::diff
