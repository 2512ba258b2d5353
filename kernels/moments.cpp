#include "kernels/moments.h"

#include <algorithm>
#include <cmath>

#include "kernels/decode.h"
#include "kernels/dispatch.h"

namespace weighbridge {
namespace {

// Float32 sums about zero are accurate enough when the mean is no larger than the spread, and squares neither
// overflow nor vanish. A NaN or infinity shows in the sums, and fails the comparison.
bool suits_quick_sums(double mean, double mean_square) {
  return 2 * mean * mean <= mean_square && mean_square > 0x1p-100 && mean_square < 0x1p100;
}

bool can_trust(const Sums& quick, std::size_t count) {
  const auto values = static_cast<double>(count);
  const bool is_constant = quick.min == quick.max && std::isfinite(quick.sum);
  return is_constant || suits_quick_sums(quick.sum / values, quick.squares / values);
}

bool would_trust(const Moments& careful) {
  if (careful.nan + careful.inf > 0) return false;
  const auto mean = static_cast<double>(careful.pivot + careful.offset);
  const auto variance = static_cast<double>(careful.squared_deviations) / static_cast<double>(careful.finite);
  return careful.min == careful.max || suits_quick_sums(mean, mean * mean + variance);
}

Moments measure_carefully(const float* values, std::size_t count) {
  Sums sums{};
  kernels<MomentKernels>().sum_floats(values, count, sums);
  return Moments::of_sums(sums, count);
}

Moments measure_tile(const ElementType& type, const std::byte* blocks, std::size_t count) {
  alignas(64) union {
    float floats[kTileValues];
    double doubles[kTileValues];
    std::int64_t integers[kTileValues];
  } tile;
  decode_values(type, blocks, 0, count, &tile);
  if (type.lane == Lane::Float64) return measure(tile.doubles, count);
  if (type.lane == Lane::Float32) {
    return type.sum != nullptr ? measure_carefully(tile.floats, count) : measure(tile.floats, count);
  }
  Sums sums{};
  kernels<MomentKernels>().sum_integers(tile.integers, count, type.lane == Lane::Int64, sums);
  return Moments::of_sums(sums, count);
}

Moments measure_by_tiles(const ElementType& type, const std::byte* blocks, std::size_t count) {
  Moments moments;
  for (std::size_t done = 0; done < count; done += kTileValues) {
    moments.merge(measure_tile(type, blocks + type.bytes_for(done), std::min(kTileValues, count - done)));
  }
  return moments;
}

}  // namespace

Moments Moments::of_repeated(Exact value, std::uint64_t count) {
  if (count == 0) return {};
  if (std::isnan(value)) return {.nan = count};
  if (std::isinf(value)) return {.inf = count};
  return {.min = value, .max = value, .pivot = value, .finite = count, .zeros = value == 0 ? count : 0};
}

Moments Moments::of_sums(const Sums& sums, std::uint64_t count) {
  Moments moments{.finite = count - sums.nan - sums.inf, .zeros = sums.zeros, .nan = sums.nan, .inf = sums.inf};
  if (moments.finite == 0) return moments;
  moments.min = sums.min;
  moments.max = sums.max;
  if (sums.min == sums.max) {
    moments.pivot = sums.min;
    return moments;
  }
  const Exact unit = sums.exponent == 0 ? 1 : std::ldexp(Exact{1}, sums.exponent);
  const Exact mean = sums.sum / static_cast<Exact>(moments.finite);
  moments.pivot = sums.pivot;
  moments.offset = mean * unit;
  moments.squared_deviations = std::max<Exact>(0, sums.squares - sums.sum * mean) * unit * unit;
  return moments;
}

void Moments::merge(const Moments& other) {
  zeros += other.zeros;
  nan += other.nan;
  inf += other.inf;
  if (other.finite == 0) return;
  if (finite == 0) {
    pivot = other.pivot;
    offset = other.offset;
  }
  // Chan's update.
  const Exact delta = (other.pivot - pivot) + (other.offset - offset);
  const Exact share = static_cast<Exact>(other.finite) / static_cast<Exact>(finite + other.finite);
  squared_deviations += other.squared_deviations + delta * delta * share * static_cast<Exact>(finite);
  offset += delta * share;
  finite += other.finite;
  min = std::min(min, other.min);
  max = std::max(max, other.max);
}

double Moments::mean() const { return static_cast<double>(std::clamp(pivot + offset, min, max)); }

double Moments::std() const {
  return min == max ? 0 : static_cast<double>(std::sqrt(squared_deviations / static_cast<Exact>(finite)));
}

double Moments::rms() const {
  const Exact centre = pivot + offset;
  return static_cast<double>(std::sqrt(centre * centre + squared_deviations / static_cast<Exact>(finite)));
}

double Moments::largest_magnitude() const { return static_cast<double>(std::max(-min, max)); }

Moments measure(const ElementType& type, const std::byte* blocks, std::size_t count) {
  if (type.sum == nullptr || count < kMaxBlockValues) return measure_by_tiles(type, blocks, count);
  Moments moments;
  bool is_quick_worth_trying = true;  // What one span is like, the next usually is too.
  std::size_t done = 0;
  while (count - done >= kMaxBlockValues) {
    const std::size_t span = std::min(kMaxSummedValues, (count - done) / kMaxBlockValues * kMaxBlockValues);
    Sums sums{};
    if (is_quick_worth_trying) type.sum(blocks, span, sums);
    if (is_quick_worth_trying && (type.is_integer() || can_trust(sums, span))) {
      moments.merge(Moments::of_sums(sums, span));
    } else {
      const Moments careful = measure_by_tiles(type, blocks, span);
      is_quick_worth_trying = would_trust(careful);
      moments.merge(careful);
    }
    blocks += type.bytes_for(span);
    done += span;
  }
  if (done < count) moments.merge(measure_tile(type, blocks, count - done));
  return moments;
}

Moments measure(const float* values, std::size_t count) {
  static const ElementType& float32 = element_type("float32");
  return measure(float32, reinterpret_cast<const std::byte*>(values), count);
}

Moments measure(const double* values, std::size_t count) {
  Moments moments;
  for (std::size_t done = 0; done < count; done += kTileValues) {
    const std::size_t span = std::min(kTileValues, count - done);
    Sums sums{};
    kernels<MomentKernels>().sum_doubles(values + done, span, sums);
    moments.merge(Moments::of_sums(sums, span));
  }
  return moments;
}

}  // namespace weighbridge
