#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>

#include <boost/align/aligned_allocator.hpp>

#include "decoders/view.h"

namespace weighbridge {

// Starts on a cache line, so that no batch of a kernel straddles two.
template <class T>
using AlignedVector = std::vector<T, boost::alignment::aligned_allocator<T, 64>>;

// Computes values [first, first + count) of a view, converted to the type of `out`. That is exact when the type
// is at least the view's lane. int64 is for integral views, and gives a uint64's bits.
// A transposed view reads far quicker in runs of many rows than tile by tile.
void read_values(const View& view, std::uint64_t first, std::size_t count, float* out);
void read_values(const View& view, std::uint64_t first, std::size_t count, double* out);
void read_values(const View& view, std::uint64_t first, std::size_t count, std::int64_t* out);

// Where these values lie, if the view keeps the order of its storage; otherwise nothing.
std::span<const std::byte> where_stored(const View& view, std::uint64_t first, std::uint64_t count);

// Starts to bring bytes into the cache.
inline void prefetch_bytes(std::span<const std::byte> bytes) {
  asm volatile("");  // Else g++ finds that this function has no effect, and drops the calls.
  for (std::size_t at = 0; at < bytes.size(); at += 64) __builtin_prefetch(&bytes[at]);
  if (!bytes.empty()) __builtin_prefetch(&bytes.back());
}

template <class T>
class FactorReader;

// Hands out a range of a view in tiles, in order, reading ahead where the layout needs it.
template <class T>
class TileReader {
 public:
  TileReader(const View& view, std::uint64_t first, std::uint64_t count);
  ~TileReader();

  // The next `count` values (at most kTileValues; fewer at the end, then none). Valid until the next call.
  std::span<const T> next(std::size_t count = kTileValues);
  // Any values of the view, well under a tile of them, with kCellSlack more readable after them.
  const T* cells_at(std::uint64_t first, std::size_t count);

 private:
  const T* from_band(std::uint64_t first, std::size_t count);
  bool holds_repeats(std::uint64_t first, std::size_t count);

  const View& view_;
  std::uint64_t position_;
  std::uint64_t end_;
  const std::byte* stored_ = nullptr;  // Value 0, when the file already holds aligned values of type T.
  std::size_t band_values_ = 0;        // For a transposed view: how much to read at once.
  // A band, or one period and a tile of values that recur until `repeats_end_`.
  AlignedVector<T> held_;
  std::uint64_t held_first_ = 0;
  std::uint64_t repeats_end_ = 0;
  std::unique_ptr<FactorReader<T>> factors_;  // Kept, for scales that recur from row to row.
  alignas(64) T tile_[kTileValues];
};

// Calls visit(std::span<const T> tile, position of its first value) for each tile of the range.
template <class T, class Visit>
void for_each_tile(const View& view, std::uint64_t first, std::uint64_t count, const Visit& visit) {
  TileReader<T> reader(view, first, count);
  for (std::uint64_t position = first; position < first + count;) {
    const std::span<const T> tile = reader.next();
    visit(tile, position);
    position += tile.size();
  }
}

// Calls work(T{}) with T as float where that holds the view's values exactly, and as double otherwise.
template <class Work>
decltype(auto) with_float_type(const View& view, const Work& work) {
  return view.lane == Lane::Float32 ? work(float{}) : work(double{});
}

}  // namespace weighbridge
