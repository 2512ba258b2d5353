#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "analysis/quantize/grouping.h"
#include "decoders/shape.h"
#include "kernels/quantize.h"

namespace weighbridge {

// One way to quantize, such as int4:group=32. docs/quantize.md defines them.
struct Scheme {
  std::string text;       // As it was given.
  std::string type;       // Before the colon.
  std::string code_type;  // The element type of its codes: int12 too, which the type table lacks.
  unsigned bits = 0;      // Of a code.
  Quantizer quantizer{};
  std::optional<std::int64_t> axis;
  std::optional<std::uint64_t> group;
  bool finds_fix_point = false;

  bool has_zero_points() const { return quantizer.rule == Rule::Asymmetric; }
  std::string_view scale_type() const;
  // The axis with a scale for each index; none in a shape that lacks it, which then has one scale.
  std::optional<std::size_t> axis_in(const Shape& shape) const;
  // Whether groups lie along the last axis. bitsandbytes cuts the flattened tensor instead.
  bool groups_rows_of(const Shape& shape) const { return group && !shape.empty() && quantizer.rule != Rule::Nf4; }
  Grouping grouping(const Shape& shape, std::uint64_t count) const;
  // Packed codes, scales and zero points.
  std::uint64_t bytes(const Grouping& grouping) const;
};

// The fix points with a scale that float32 holds, and at which no code of `bits` overflows it.
constexpr int lowest_fix_point(unsigned bits) { return static_cast<int>(bits) - 128; }
inline constexpr int kHighestFixPoint = 149;

// Throws Failure::BadRequest, listing what is valid.
Scheme parse_scheme(std::string_view text);
RoundMode parse_round_mode(std::string_view name);

constexpr std::uint64_t packed_bytes(std::uint64_t count, unsigned bits) {
  return count / 8 * bits + divide_up(count % 8 * bits, 8);
}

}  // namespace weighbridge
