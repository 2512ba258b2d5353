#include "analysis/diff/sample.h"

#include <bit>
#include <cmath>

#include "analysis/reader.h"
#include "kernels/comparison.h"

namespace weighbridge::diff {
namespace {

constexpr std::size_t kRunValues = 8;
constexpr std::size_t kRuns = Sample::kSize / kRunValues;
constexpr std::size_t kFewestTellingValues = 24;
// Values that do not tell must be nearly equal: 24 dB makes kMatchingDistance.
constexpr double kWeightOfPlainError = 40;
// By chance, fewer than one in 10^15 of whole samples agree so well.
constexpr double kMostDifferingSigns = 0.15;

// One run in each stretch of the tensor, at a place that lines up with no row length.
std::uint64_t run_start(std::uint64_t count, std::size_t run) {
  const std::uint64_t stretch = count / kRuns;
  constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  return run * stretch + (kGoldenRatio * (run + 1) >> 20) % (stretch - kRunValues + 1);
}

void read_sample(const View& values, const Layout& layout, std::size_t size, float* out) {
  const bool is_plain = layout.kind == Layout::Kind::Same;
  if (values.count <= Sample::kSize && is_plain) return read_values(values, 0, size, out);
  // A small tensor is quicker to read whole than value by value.
  float whole[kTileValues];
  const bool is_small = values.count <= kTileValues;
  if (is_small) read_values(values, 0, values.count, whole);
  for (std::size_t done = 0; done < size; done += kRunValues) {
    const std::uint64_t start = values.count <= Sample::kSize ? done : run_start(values.count, done / kRunValues);
    if (is_plain) {
      is_small ? void(std::copy_n(whole + start, kRunValues, out + done))
               : read_values(values, start, kRunValues, out + done);
      continue;
    }
    for (std::size_t i = 0; i < kRunValues && done + i < size; ++i) {
      const std::uint64_t position = layout.position_in_b(start + i);
      is_small ? void(out[done + i] = whole[position]) : read_values(values, position, 1, out + done + i);
    }
  }
}

}  // namespace

Sample::Sample(const View& values, const Layout& layout) : size_(std::min<std::uint64_t>(values.count, kSize)) {
  read_sample(values, layout, size_, values_.data());
  for (float& value : values_) value = std::abs(value) < std::numeric_limits<float>::infinity() ? value : 0;
  const Moments moments = measure(values_.data(), size_);
  if (size_ == 0) return;
  const double spread = moments.std();
  const double mean = moments.mean();
  const auto centre = static_cast<float>(std::abs(mean) > spread ? mean : 0);
  std::size_t turns = 0;
  for (std::size_t i = 0; i < size_; ++i) {
    bits_[i / 64] |= std::uint64_t{values_[i] > centre} << (i % 64);
    turns += i > 0 && values_[i] != values_[i - 1] ? 1 : 0;
  }
  is_telling_ = turns + 1 >= kFewestTellingValues;
  if (!is_telling_) return;
  mean_ = mean;
  length_ = spread * std::sqrt(size_);
  const double unit = 1 / length_;
  for (std::size_t i = 0; i < size_; ++i) values_[i] = static_cast<float>((values_[i] - mean) * unit);
}

double Sample::distance(const Sample& other) const {
  if (is_telling_ && other.is_telling_) {
    const double apart = static_cast<double>(compare(values_.data(), other.values_.data(), size_).error_squares) / 2;
    return apart > kMatchingDistance && agrees_in_signs(other) ? kMatchingDistance : apart;
  }
  double signal = 0;
  double error = 0;
  for (std::size_t i = 0; i < size_; ++i) {
    const double a = values_[i] * length_ + mean_;
    const double b = other.values_[i] * other.length_ + other.mean_;
    signal += a * a + b * b;
    error += (a - b) * (a - b);
  }
  return error == 0 ? 0 : kWeightOfPlainError * 2 * error / signal;
}

int Sample::differing_bits(const Sample& other) const {
  return std::popcount(bits_[0] ^ other.bits_[0]) + std::popcount(bits_[1] ^ other.bits_[1]);
}

bool Sample::agrees_in_signs(const Sample& other) const {
  // Samples whose bits are nearly all alike would agree for no good reason.
  const auto set = static_cast<std::uint32_t>(std::popcount(bits_[0]) + std::popcount(bits_[1]));
  const bool is_mixed = size_ >= kSize / 2 && 4 * set >= size_ && 4 * set <= 3 * size_;
  return is_mixed && differing_bits(other) <= kMostDifferingSigns * size_;
}

}  // namespace weighbridge::diff
