#include <utility>

#include "analysis/reading/factor_reader.h"
#include "analysis/reading/nodes.h"
#include "kernels/dispatch.h"

namespace weighbridge {
namespace {

constexpr std::uint64_t kLongestHeldPeriod = 1 << 16;

template <class T>
const std::byte* stored_values(const View& view) {
  const auto* node = view.as<View::Packed>();
  if (node == nullptr || node->order != std::endian::little || node->type->block_bytes != sizeof(T)) return nullptr;
  const bool is_same_type = std::is_integral_v<T> ? node->type->is_integer() : node->type->family == Family::Float;
  const bool is_aligned = reinterpret_cast<std::uintptr_t>(node->bytes.data()) % alignof(T) == 0;
  return is_same_type && is_aligned ? node->bytes.data() : nullptr;
}

}  // namespace

std::size_t band_values(const View& view) {
  if (const auto* node = view.as<View::Affine>()) {
    return std::max(band_values(*node->codes), node->zero ? band_values(*node->zero) : 0);
  }
  const auto* node = view.as<View::Strided>();
  if (node == nullptr) return 0;
  const bool is_one_run = node->axes.size() == 1 && node->axes.front().stride == 1;
  return is_one_run ? band_values(*node->base) : band_values(*node);
}

template <class T>
TileReader<T>::TileReader(const View& view, std::uint64_t first, std::uint64_t count)
    : view_(view),
      position_(first),
      end_(first + count),
      stored_(stored_values<T>(view)),
      band_values_(band_values(view)) {
  const auto* node = view.as<View::Affine>();
  if (node != nullptr && is_native<T>(view) && band_values_ == 0 && count >= 4 * kTileValues)
    factors_ = std::make_unique<FactorReader<T>>(*node, first, count);
}

template <class T>
TileReader<T>::~TileReader() = default;

template <class T>
std::span<const T> TileReader<T>::next(std::size_t count) {
  count = std::min<std::uint64_t>(count, end_ - position_);
  if (count == 0) return {};
  const std::uint64_t first = std::exchange(position_, position_ + count);
  if (stored_ != nullptr) return {reinterpret_cast<const T*>(stored_) + first, count};
  if (band_values_ > 0) return {from_band(first, count), count};
  if (holds_repeats(first, count)) return {held_.data() + (first - held_first_) % (held_.size() - kTileValues), count};
  if (factors_) {
    const Codes codes = read_codes(*view_.as<View::Affine>()->codes, first, count, tile_);
    kernels<ScalingKernels<T>>().scale(codes, factors_->next(count), count, tile_);
  } else {
    read_values(view_, first, count, tile_);
  }
  return {tile_, count};
}

template <class T>
const T* TileReader<T>::cells_at(std::uint64_t first, std::size_t count) {
  if (stored_ != nullptr && first + count + kCellSlack <= view_.count)
    return reinterpret_cast<const T*>(stored_) + first;
  read_values(view_, first, count, tile_);
  return tile_;
}

// Bands start on whole rows. A tile that straddles two is put together from both.
template <class T>
const T* TileReader<T>::from_band(std::uint64_t first, std::size_t count) {
  for (std::size_t done = 0; done < count;) {
    const std::uint64_t from = first + done;
    if (from >= held_first_ + held_.size()) {
      held_first_ = from;
      held_.resize(std::min(end_ - from, band_values_ - from % band_values_));
      read_values(view_, from, held_.size(), held_.data());
    }
    const std::span<const T> held = std::span(held_).subspan(from - held_first_);
    if (done == 0 && held.size() >= count) return held.data();
    const std::size_t length = std::min(held.size(), count - done);
    std::copy_n(held.begin(), length, tile_ + done);
    done += length;
  }
  return tile_;
}

template <class T>
bool TileReader<T>::holds_repeats(std::uint64_t first, std::size_t count) {
  if (first + count <= repeats_end_) return true;
  const auto [period, end] = repetition_at(view_, first);
  if (period > kLongestHeldPeriod || std::min(end, end_) < first + 2 * (period + kTileValues)) return false;
  held_.resize(period + kTileValues);
  read_values(view_, first, held_.size(), held_.data());
  held_first_ = first;
  repeats_end_ = end;
  return true;
}

template class TileReader<float>;
template class TileReader<double>;
template class TileReader<std::int64_t>;

}  // namespace weighbridge
