#pragma once

#include <span>

#include "analysis/reader.h"
#include "analysis/task_graph.h"

namespace weighbridge::diff {

// How many values of a transposed view with rows of this length to read at once.
std::uint64_t band_values(std::uint64_t row_length);

// Hands out a piece in tiles. A transposed view is read at once, into memory that the thread keeps for one such reader
// at a time.
template <class T>
class SideReader {
 public:
  SideReader(const View& view, const Piece& piece, bool is_transposed);

  // At most `count` values; fewer at the end of a row.
  std::span<const T> next(std::size_t count);

 private:
  TileReader<T> tiles_;
  const T* row_ = nullptr;  // Of the band.
  std::uint64_t row_length_ = 0;
  std::uint64_t stride_ = 0;
  std::uint64_t column_ = 0;
};

}  // namespace weighbridge::diff
