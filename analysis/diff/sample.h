#pragma once

#include <array>
#include <cstdint>

#include "analysis/diff/layout.h"

namespace weighbridge::diff {

// A few values from positions that depend only on how many there are: the fingerprint of a tensor in one layout.
// Samples only propose. Every number that is reported comes from all the values.
class Sample {
 public:
  static constexpr std::size_t kSize = 128;
  using Bits = std::array<std::uint64_t, 2>;

  Sample() = default;
  explicit Sample(const View& values, const Layout& layout = {});

  // Which values lie above the centre. Rounding changes few, and a positive scale for each channel none.
  const Bits& bits() const { return bits_; }
  // Whether a high correlation with it cannot be chance: it has enough values, and they vary.
  bool is_telling() const { return is_telling_; }

  // From 0, for the same content at any scale, to about 1 for unrelated content. Content with another scale in each
  // channel is just within kMatchingDistance. Where a sample is not telling, the scale counts too.
  double distance(const Sample& other) const;
  int differing_bits(const Sample& other) const;

 private:
  bool agrees_in_signs(const Sample& other) const;

  std::array<float, kSize> values_{};  // Less their mean and of length 1, if telling.
  double mean_ = 0;
  double length_ = 1;
  Bits bits_{};
  std::uint32_t size_ = 0;
  bool is_telling_ = false;
};

// A little short of a cosine of 0.9, since a sample errs either way.
inline constexpr double kMatchingDistance = 0.15;

}  // namespace weighbridge::diff
