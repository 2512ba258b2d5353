// Scales and zero points: spreading them over a tensor, and applying them.
#include "analysis/reading/factor_reader.h"
#include "analysis/reading/nodes.h"
#include "kernels/dispatch.h"

namespace weighbridge {
namespace {

using Axis = View::Repeated::Axis;

// The first cell of the grid's row that covers `row` of the tensor, and how many rows from there on share it.
struct GridRow {
  std::uint64_t first_cell = 0;
  std::uint64_t rows = 1;
};

GridRow grid_row(const View::Repeated& node, std::uint64_t row) {
  GridRow found;
  std::uint64_t stride = node.axes.back().cells;
  for (std::size_t level = node.axes.size() - 1; level-- > 0;) {
    const Axis& axis = node.axes[level];
    const std::uint64_t index = row % axis.size;
    found.first_cell += stride * (axis.cell_of.empty() ? index / axis.block : axis.cell_of[index]);
    if (level + 2 == node.axes.size() && axis.cell_of.empty()) {
      found.rows = std::min(axis.block - index % axis.block, axis.size - index);
    }
    row /= axis.size;
    stride *= axis.cells;
  }
  return found;
}

template <class T>
void read_row(const View::Repeated& node, std::uint64_t first_cell, std::uint64_t column, std::size_t count, T* out) {
  const Axis& axis = node.axes.back();
  if (axis.cell_of.empty() && axis.block == 1) return read_values(*node.grid, first_cell + column, count, out);
  T cells[kTileValues];  // Runs of two or more values leave room for kCellSlack.
  if (!axis.cell_of.empty()) {
    const bool row_fits = axis.cells <= kTileValues;
    if (row_fits) read_values(*node.grid, first_cell, axis.cells, cells);
    for (std::size_t i = 0; i < count; ++i) {
      const std::uint32_t cell = axis.cell_of[column + i];
      row_fits ? void(out[i] = cells[cell]) : read_values(*node.grid, first_cell + cell, 1, out + i);
    }
    return;
  }
  in_tiles(count, [&](std::size_t done, std::size_t length) {
    const std::uint64_t phase = (column + done) % axis.block;
    read_values(*node.grid, first_cell + (column + done) / axis.block, divide_up(phase + length, axis.block), cells);
    kernels<ScalingKernels<T>>().spread(cells, axis.block, phase, length, out + done);
  });
}

}  // namespace

Repetition repetition_at(const View& view, std::uint64_t first) {
  if (view.as<View::Constant>() != nullptr) return {1, view.count};
  const auto* node = view.as<View::Repeated>();
  if (node == nullptr || node->axes.size() == 1) return {};
  const std::uint64_t columns = node->axes.back().size;
  return {columns, (first / columns + grid_row(*node, first / columns).rows) * columns};
}

template <class T>
void read_repeated(const View::Repeated& node, std::uint64_t first, std::size_t count, T* out) {
  const std::uint64_t columns = node.axes.back().size;
  while (count > 0) {
    const GridRow row = grid_row(node, first / columns);
    const std::uint64_t column = first % columns;
    const std::size_t length = std::min<std::uint64_t>(count, row.rows * columns - column);
    // One row's worth is computed, wrapping round if need be. The rest repeats it, in ever larger copies.
    const std::size_t to_row_end = std::min<std::uint64_t>(length, columns - column);
    std::size_t filled = std::min<std::uint64_t>(length, columns);
    read_row(node, row.first_cell, column, to_row_end, out);
    if (filled > to_row_end) read_row(node, row.first_cell, 0, filled - to_row_end, out + to_row_end);
    for (; filled < length; filled *= 2) std::copy_n(out, std::min(filled, length - filled), out + filled);
    first += length;
    count -= length;
    out += length;
  }
}

template <class T>
void read_affine(const View::Affine& node, std::uint64_t first, std::size_t count, T* out) {
  FactorReader<T> factors(node, first, count);
  const Codes codes = read_codes(*node.codes, first, count, out);
  in_tiles(count, [&](std::size_t done, std::size_t length) {
    kernels<ScalingKernels<T>>().scale(codes.after<T>(done), factors.next(length), length, out + done);
  });
}

template void read_repeated(const View::Repeated&, std::uint64_t, std::size_t, float*);
template void read_repeated(const View::Repeated&, std::uint64_t, std::size_t, double*);
template void read_repeated(const View::Repeated&, std::uint64_t, std::size_t, std::int64_t*);
template void read_affine(const View::Affine&, std::uint64_t, std::size_t, float*);
template void read_affine(const View::Affine&, std::uint64_t, std::size_t, double*);

}  // namespace weighbridge
