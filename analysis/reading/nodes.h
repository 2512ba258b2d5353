#pragma once

#include "analysis/reader.h"
#include "kernels/decode.h"
#include "kernels/scaling.h"

namespace weighbridge {

// read_values for the kinds of node that have a file of their own.
template <class T>
void read_strided(const View::Strided& node, std::uint64_t first, std::size_t count, T* out);
template <class T>
void read_repeated(const View::Repeated& node, std::uint64_t first, std::size_t count, T* out);
template <class T>
void read_affine(const View::Affine& node, std::uint64_t first, std::size_t count, T* out);

// Codes for a scaling kernel: bytes where they are stored, and all others read into `out`.
template <class T>
Codes read_codes(const View& view, std::uint64_t first, std::size_t count, T* out) {
  const auto* node = view.as<View::Packed>();
  if (std::is_same_v<T, float> && node != nullptr && is_byte_integer(*node->type)) {
    return {node->bytes.data() + first, node->type->family == Family::Signed ? Codes::Kind::Int8 : Codes::Kind::Uint8};
  }
  read_values(view, first, count, out);
  return {out};
}

// Part of one row.
void read_word_row(const View::ColumnPacked& node, std::uint64_t row, std::uint64_t column, std::size_t count,
                   float* out);

// From some position up to `end`, a view's values recur every `period`. Both are 0 where nothing is known.
struct Repetition {
  std::uint64_t period = 0;
  std::uint64_t end = 0;
};
Repetition repetition_at(const View& view, std::uint64_t first);

// Whether a view computes its values in T.
template <class T>
bool is_native(const View& view) {
  if (std::is_integral_v<T>) return view.lane == Lane::Int64 || view.lane == Lane::Uint64;
  return view.lane == (std::is_same_v<T, float> ? Lane::Float32 : Lane::Float64);
}

// How many values of a strided view to read at once so that each cache line of its base is fetched only once.
std::size_t band_values(const View::Strided& node);

// The same for any view; 0 where tile by tile will do.
std::size_t band_values(const View& view);

// Calls step(done, length) for runs of at most kTileValues that cover [0, count).
template <class Step>
void in_tiles(std::size_t count, const Step& step) {
  for (std::size_t done = 0; done < count; done += kTileValues) step(done, std::min(kTileValues, count - done));
}

}  // namespace weighbridge
