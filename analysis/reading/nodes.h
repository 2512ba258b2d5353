#pragma once

#include <optional>

#include "analysis/reader.h"

namespace weighbridge {

// read_values for the kinds of node that have a file of their own.
template <class T>
void read_strided(const View::Strided& node, std::uint64_t first, std::size_t count, T* out);
template <class T>
void read_repeated(const View::Repeated& node, std::uint64_t first, std::size_t count, T* out);
template <class T>
void read_affine(const View::Affine& node, std::uint64_t first, std::size_t count, T* out);

// The length of the runs that share a scale and a zero point, if the view is made of nothing else.
std::optional<std::uint64_t> scale_run_length(const View::Affine& node);

// How many values of a strided view to read at once so that each cache line of its base is fetched only once.
std::size_t band_values(const View::Strided& node);

// Calls step(done, length) for runs of at most kTileValues that cover [0, count).
template <class Step>
void in_tiles(std::size_t count, const Step& step) {
  for (std::size_t done = 0; done < count; done += kTileValues) step(done, std::min(kTileValues, count - done));
}

}  // namespace weighbridge
