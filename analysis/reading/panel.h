#pragma once

#include "decoders/view.h"

namespace weighbridge {

// Some short runs of a view that lie a whole row apart.
struct Panel {
  static constexpr std::uint64_t kMostValues = 4096;

  std::uint64_t first;
  std::int64_t stride;
  std::uint64_t rows;
  std::uint64_t columns;

  std::uint64_t start_of(std::uint64_t row) const { return first + row * static_cast<std::uint64_t>(stride); }
};

// Writes the runs one after another, at far less cost than reading each.
template <class T>
void read_panel(const View& view, const Panel& panel, T* out);

// The processor cannot foresee a jump of a whole row.
void prefetch_panel(const View& view, const Panel& panel);

}  // namespace weighbridge
