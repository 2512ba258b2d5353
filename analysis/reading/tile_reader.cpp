#include "analysis/reading/nodes.h"

namespace weighbridge {
namespace {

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
const std::byte* stored_values(const View& view) {
  const auto* node = view.as<View::Packed>();
  if (node == nullptr || node->order != std::endian::little || node->type->block_bytes != sizeof(T)) return nullptr;
  const bool is_same_type = std::is_integral_v<T> ? node->type->is_integer() : node->type->family == Family::Float;
  const bool is_aligned = reinterpret_cast<std::uintptr_t>(node->bytes.data()) % alignof(T) == 0;
  return is_same_type && is_aligned ? node->bytes.data() : nullptr;
}

}  // namespace

template <class T>
TileReader<T>::TileReader(const View& view, std::uint64_t first, std::uint64_t count)
    : view_(view),
      position_(first),
      end_(first + count),
      stored_(stored_values<T>(view)),
      band_values_(band_values(view)) {}

template <class T>
std::span<const T> TileReader<T>::next(std::size_t count) {
  count = std::min<std::uint64_t>(count, end_ - position_);
  const std::uint64_t first = position_;
  position_ += count;
  if (stored_ != nullptr) return {reinterpret_cast<const T*>(stored_) + first, count};
  if (band_values_ == 0) {
    read_values(view_, first, count, tile_);
    return {tile_, count};
  }
  // Bands start on whole rows. A tile that straddles two is put together from both.
  for (std::size_t done = 0; done < count;) {
    const std::uint64_t from = first + done;
    if (from >= band_first_ + band_.size()) {
      band_first_ = from;
      band_.resize(std::min(end_ - from, band_values_ - from % band_values_));
      read_values(view_, from, band_.size(), band_.data());
    }
    const std::span<const T> held = std::span(band_).subspan(from - band_first_);
    if (done == 0 && held.size() >= count) return held.first(count);
    const std::size_t length = std::min(held.size(), count - done);
    std::copy_n(held.begin(), length, tile_ + done);
    done += length;
  }
  return {tile_, count};
}

template class TileReader<float>;
template class TileReader<double>;
template class TileReader<std::int64_t>;

}  // namespace weighbridge
