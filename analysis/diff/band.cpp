#include "analysis/diff/band.h"

#include "analysis/reading/band.h"

namespace weighbridge::diff {
namespace {

// A row of the band takes one value from every page of the file, so it needs many rows to make a visit worth it.
constexpr std::uint64_t kRows = 256;
constexpr std::uint64_t kSmallestBand = 1 << 17;  // Fits the second-level cache.
constexpr std::uint64_t kPaddedRowMultiple = 256;
constexpr std::size_t kLineBytes = 64;

// Fresh pages would cost more than filling them does.
template <class T>
T* thread_memory(std::size_t count) {
  thread_local AlignedVector<T> memory;
  if (memory.size() < count) memory.assign(count, T{});
  return memory.data();
}

bool is_worth_padding(const View::Strided* node, const Piece& piece) {
  if (node == nullptr || node->axes.size() != 2) return false;
  const std::uint64_t length = node->axes.back().size;
  return length % kPaddedRowMultiple == 0 && piece.first % length == 0 && piece.count % length == 0;
}

}  // namespace

std::uint64_t band_values(std::uint64_t row_length) {
  return std::clamp(kRows * row_length, kSmallestBand, kPieceValues);
}

template <class T>
SideReader<T>::SideReader(const View& view, const Piece& piece, bool is_transposed)
    : tiles_(view, piece.first, piece.count) {
  if (!is_transposed || view.as<View::Packed>() != nullptr) return;  // Transposed twice, it lies in order.
  const auto* node = view.as<View::Strided>();
  const bool is_padded = is_worth_padding(node, piece);
  row_length_ = is_padded ? node->axes.back().size : piece.count;
  stride_ = row_length_ + kLineBytes / sizeof(T);
  const std::uint64_t rows = piece.count / row_length_;
  T* memory = thread_memory<T>(rows * stride_);
  is_padded ? read_band(*node, piece.first / row_length_, rows, memory, stride_)
            : read_values(view, piece.first, piece.count, memory);
  row_ = memory;
}

template <class T>
std::span<const T> SideReader<T>::next(std::size_t count) {
  if (row_ == nullptr) return tiles_.next(count);
  if (column_ == row_length_) {
    row_ += stride_;
    column_ = 0;
  }
  const std::span<const T> tile(row_ + column_, std::min<std::uint64_t>(count, row_length_ - column_));
  column_ += tile.size();
  return tile;
}

template class SideReader<float>;
template class SideReader<double>;

}  // namespace weighbridge::diff
