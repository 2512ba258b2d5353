#include <algorithm>
#include <cmath>

#include "kernels/decode.h"
#include "kernels/dispatch.h"
#include "kernels/moments.h"

namespace weighbridge {
namespace {

// Twice a tile halves the cost of folding the lanes, and there is only one at a time in the cache.
constexpr std::size_t kDecodedValues = 2 * kTileValues;

// Float32 sums are accurate enough when the mean is no further from the pivot than the spread, and squares neither
// overflow nor vanish. A NaN or infinity shows in the sums, and fails the comparisons.
bool suits_quick_sums(double sum, double squares, double count) {
  return 2 * sum * sum <= squares * count && squares > 0x1p-100 * count && squares < 0x1p100 * count;
}

bool is_float32(const ElementType& type) { return type.family == Family::Float && type.block_bytes == 4; }

const std::byte* bytes_at(const void* values) { return static_cast<const std::byte*>(values); }

}  // namespace

void Measurement::Quick::add(const Quick& other) {
  sum += other.sum;
  squares += other.squares;
  min = std::min(min, other.min);
  max = std::max(max, other.max);
  count += other.count;
  zeros += other.zeros;
}

// `sums` are of `count` values; `rest` are the few after those that fill no step.
bool Measurement::accept(const Sums& sums, std::size_t count, const float* rest, std::size_t rest_count) {
  Quick run{sums.sum, sums.squares, static_cast<float>(sums.min), static_cast<float>(sums.max), count, sums.zeros};
  for (std::size_t i = 0; i < rest_count; ++i) {
    float value = 0;
    std::memcpy(&value, bytes_at(rest + i), sizeof value);  // A file's values need not be aligned.
    const double deviation = double{value} - pivot_;
    run.add({deviation, deviation * deviation, value, value, 1, value == 0 ? 1U : 0U});
  }
  const auto values = static_cast<double>(run.count);
  if (run.min == run.max && std::isfinite(run.sum)) {
    settled_.merge(Moments::of_repeated(run.min, run.count));
    return true;
  }
  if (!suits_quick_sums(run.sum, run.squares, values)) return false;
  quick_.add(run);
  return true;
}

void Measurement::add_carefully(const float* values, std::size_t count) {
  Sums sums{};
  kernels<MomentKernels>().sum_floats(bytes_at(values), count, sums);
  const Moments run = Moments::of_sums(sums, count);
  settled_ = result();
  settled_.merge(run);
  if (run.finite == 0) return;
  // Zero is the better pivot where it will do: with it, stored values are summed as they are decoded.
  const auto mean = static_cast<double>(run.pivot + run.offset);
  const double variance = static_cast<double>(run.squared_deviations) / static_cast<double>(run.finite);
  pivot_ = 2 * mean * mean > variance ? static_cast<float>(mean) : 0;
  const double offset = mean - pivot_;
  is_quick_worth_trying_ =
      run.finite == count && (variance == 0 || suits_quick_sums(offset, offset * offset + variance, 1));
}

void Measurement::add(const float* values, std::size_t count) {
  for (std::size_t done = 0; done < count; done += kDecodedValues) {
    const float* run = values + done;
    const std::size_t length = std::min(kDecodedValues, count - done);
    const std::size_t stepped = length / kSummedStep * kSummedStep;
    Sums sums{.pivot = pivot_};
    if (is_quick_worth_trying_) kernels<MomentKernels>().sum_about(bytes_at(run), stepped, sums);
    if (!is_quick_worth_trying_ || !accept(sums, stepped, run + stepped, length - stepped)) add_carefully(run, length);
  }
}

void Measurement::add_64_bits(Lane lane, const std::byte* values, std::size_t count) {
  const auto& careful = kernels<MomentKernels>();
  for (std::size_t done = 0; done < count; done += kMaxSummedValues) {
    const std::size_t length = std::min(kMaxSummedValues, count - done);
    Sums sums{};
    lane == Lane::Float64 ? careful.sum_doubles(values + 8 * done, length, sums)
                          : careful.sum_integers(values + 8 * done, length, lane == Lane::Int64, sums);
    settled_.merge(Moments::of_sums(sums, length));
  }
}

void Measurement::add(const double* values, std::size_t count) { add_64_bits(Lane::Float64, bytes_at(values), count); }

void Measurement::add_scaled_bytes(const ElementType& type, const std::byte* codes, std::size_t count, float scale,
                                   std::int32_t zero) {
  const int shift = type.family == Family::Signed ? 0 : 128;
  zero -= shift;
  for (std::size_t done = 0; done < count; done += kMaxSummedValues) {
    const std::size_t length = std::min(kMaxSummedValues, count - done);
    const std::size_t stepped = length / kSummedStep * kSummedStep;
    Sums sums{.zero_code = zero};
    type.sum(codes + done, stepped, sums);
    auto lowest = static_cast<int>(static_cast<float>(sums.min));
    auto highest = static_cast<int>(static_cast<float>(sums.max));
    for (const std::byte byte : std::span(codes + done + stepped, length - stepped)) {
      const int code = static_cast<std::int8_t>(static_cast<int>(byte) - shift);
      sums.sum += code;
      sums.squares += code * code;
      lowest = std::min(lowest, code);
      highest = std::max(highest, code);
      sums.zeros += code == zero ? 1 : 0;
    }
    // The sums are exact integers, so the spread loses nothing to a large mean.
    const auto values = static_cast<double>(length);
    const auto [min, max] =
        std::minmax({static_cast<float>(lowest - zero) * scale, static_cast<float>(highest - zero) * scale});
    const double deviations = (sums.squares * values - sums.sum * sums.sum) / values * scale * scale;
    const double mean = min == max ? min : (sums.sum - values * zero) / values * scale;
    settled_.merge({min, max, 0, mean, deviations, length, sums.zeros});
  }
}

void Measurement::add_tile(const ElementType& type, const std::byte* blocks, std::size_t count) {
  if (is_float32(type)) return add(reinterpret_cast<const float*>(blocks), count);
  alignas(64) float tile[kDecodedValues];  // Or half as many values of 64 bits.
  decode_values(type, blocks, 0, count, tile);
  type.lane == Lane::Float32 ? add(tile, count) : add_64_bits(type.lane, bytes_at(tile), count);
}

void Measurement::add(const ElementType& type, const std::byte* blocks, std::size_t count) {
  if (is_byte_integer(type)) return add_scaled_bytes(type, blocks, count, 1, 0);
  if (type.block_values == 1 && type.block_bytes == 8) return add_64_bits(type.lane, blocks, count);
  const std::size_t step = std::max<std::size_t>(kSummedStep, type.block_values);
  const auto sum_in_place = is_float32(type) ? kernels<MomentKernels>().sum_about : nullptr;
  while (count > 0) {
    // Few values are decoded in one go, with their odd end.
    std::size_t length =
        count >= kTileValues || count % step == 0 ? std::min(count / step * step, kMaxSummedValues) : 0;
    const auto sum = length == 0 || !is_quick_worth_trying_ ? nullptr : pivot_ == 0 ? type.sum : sum_in_place;
    Sums sums{.pivot = pivot_};
    if (sum != nullptr) sum(blocks, length, sums);
    if (sum != nullptr && type.lane == Lane::Float64) {
      settled_.merge(Moments::of_sums(sums, length));
    } else if (sum == nullptr || !accept(sums, length, nullptr, 0)) {
      length = std::min(count, type.lane == Lane::Float32 ? kDecodedValues : kTileValues);
      add_tile(type, blocks, length);
    }
    blocks += type.bytes_for(length);
    count -= length;
  }
}

Moments Measurement::result() {
  Moments run = Moments::of_sums({quick_.min, quick_.max, pivot_, quick_.sum, quick_.squares}, quick_.count);
  run.zeros = quick_.zeros;
  quick_ = {};
  settled_.merge(run);
  return settled_;
}

Moments measure(const ElementType& type, const std::byte* blocks, std::size_t count) {
  Measurement measurement;
  measurement.add(type, blocks, count);
  return measurement.result();
}

Moments measure(const float* values, std::size_t count) {
  Measurement measurement;
  measurement.add(values, count);
  return measurement.result();
}

Moments measure(const double* values, std::size_t count) {
  Measurement measurement;
  measurement.add(values, count);
  return measurement.result();
}

}  // namespace weighbridge
