#include "analysis/channels.h"

#include <cmath>
#include <numeric>

#include "analysis/reader.h"
#include "analysis/statistics.h"
#include "analysis/task_graph.h"
#include "kernels/dispatch.h"
#include "kernels/folding.h"

namespace weighbridge {
namespace {

constexpr std::uint64_t kShortestRun = 512;       // Longer runs of one channel are measured one by one.
constexpr std::uint64_t kStripColumns = 1 << 14;  // Their running sums fit the second-level cache.
constexpr std::uint64_t kStripValues = 1 << 23;   // Tall, since every column of every strip is merged.
constexpr std::uint64_t kTallestWideStrip = 4096;
constexpr std::uint64_t kFewestRows = 32;

// The array as [outer, channels, inner].
struct Layout {
  ViewPtr values;
  std::uint64_t outer;
  std::uint64_t channels;
  std::uint64_t inner;
};

// A transposed tensor has the same channels along another axis of its storage.
Layout as_stored(const Layout& layout) {
  const auto* node = layout.values->as<View::Strided>();
  if (node == nullptr || views::in_storage_order(layout.values) != node->base) return layout;
  std::uint64_t outer = 1;
  for (const auto& [size, stride] : node->axes) {
    const auto inner = static_cast<std::uint64_t>(stride);
    if (outer == layout.outer && size == layout.channels && stride > 0)
      return {node->base, node->base->count / size / inner, size, inner};
    outer *= size;
  }
  return layout;
}

void measure_by_runs(Job& job, const View& view, std::uint64_t run, std::vector<Moments>& channels) {
  const Extent extent{view.count, std::min(kPieceValues, run * kTileValues)};
  reduce_pieces(
      job, std::span(&extent, 1), [&](const Piece& piece) { return measure_runs(view, run, piece.first, piece.count); },
      [&](const Piece& piece, const std::vector<Moments>& runs) {
        for (std::size_t i = 0; i < runs.size(); ++i)
          channels[(piece.first / run + i) % channels.size()].merge(runs[i]);
      });
}

// Some rows and columns of the array seen as a matrix of `width` columns.
struct Strip {
  std::uint64_t width;
  std::uint64_t first_row;
  std::uint64_t rows;
  std::uint64_t first_column;
  std::uint64_t columns;

  std::uint64_t corner() const { return first_row * width + first_column; }
};

std::vector<Moments> measure_transposed(const ViewPtr& values, const Strip& strip) {
  const ViewPtr columns = views::strided(values, strip.corner(), {strip.columns, strip.rows},
                                         {1, static_cast<std::int64_t>(strip.width)}, "a channel");
  return measure_runs(*columns, strip.rows, 0, columns->count);
}

std::vector<Moments> measure_columns(const ViewPtr& values, const Strip& strip) {
  constexpr std::size_t kColumns = ColumnSums::kColumns;
  std::vector<ColumnSums> sums(divide_up(strip.columns, kColumns));
  alignas(64) float rows[ColumnSums::kRows][ColumnSums::kRowStride] = {};
  for (std::uint64_t row = 0; row < strip.rows; row += ColumnSums::kRows) {
    for (std::size_t column = 0; column < strip.columns; column += kColumns) {
      const std::size_t columns = std::min(kColumns, strip.columns - column);
      for (std::size_t k = 0; k < ColumnSums::kRows; ++k) {
        read_values(*values, strip.corner() + (row + k) * strip.width + column, columns, rows[k]);
      }
      // The rows are read side by side, which the processor cannot foresee, so the next ones are fetched in order.
      const std::uint64_t ahead = strip.corner() + (row + ColumnSums::kRows) * strip.width + column * ColumnSums::kRows;
      kernels<ColumnKernels>().add_rows(rows[0], columns, row == 0, sums[column / kColumns],
                                        strip.columns == strip.width
                                            ? where_stored(*values, ahead, columns * ColumnSums::kRows)
                                            : std::span<const std::byte>());
    }
  }
  std::vector<Moments> moments(strip.columns);
  for (std::size_t column = 0; column < strip.columns; ++column) {
    const ColumnSums& held = sums[column / kColumns];
    const std::size_t i = column % kColumns;
    const double range = double{held.max[i]} - held.min[i];
    if (!std::isfinite(held.squares[i]) || (range > 0 && range < 0x1p-50)) return measure_transposed(values, strip);
    const Sums column_sums{held.min[i],
                           held.max[i],
                           held.pivot[i],
                           held.sum[i],
                           held.squares[i],
                           0,
                           static_cast<std::uint32_t>(held.zeros[i])};
    moments[column] = Moments::of_sums(column_sums, strip.rows);
  }
  return moments;
}

// Each column of [outer, channels * inner] belongs to one channel.
void measure_by_columns(Job& job, const Layout& layout, std::vector<Moments>& channels) {
  // Narrow rows are taken several at a time, to fill the batches.
  const std::uint64_t narrow = layout.channels * layout.inner;
  const std::uint64_t joined = std::clamp<std::uint64_t>(ColumnSums::kColumns / narrow, 1, layout.outer / kFewestRows);
  const std::uint64_t width = narrow * joined;
  const std::uint64_t rows = layout.outer / joined / ColumnSums::kRows * ColumnSums::kRows;
  const std::uint64_t tall =
      std::max(kStripValues / std::min(width, kStripColumns), std::min(rows / 4, kTallestWideStrip));
  const std::uint64_t strip_rows = tall / ColumnSums::kRows * ColumnSums::kRows;
  std::vector<Strip> strips;
  const auto add_strips = [&](std::uint64_t across, std::uint64_t first_row, std::uint64_t height) {
    for (std::uint64_t column = 0; height > 0 && column < across; column += kStripColumns) {
      strips.push_back({across, first_row, height, column, std::min(kStripColumns, across - column)});
    }
  };
  for (std::uint64_t row = 0; row < rows; row += strip_rows) add_strips(width, row, std::min(strip_rows, rows - row));
  add_strips(narrow, rows * joined, layout.outer - rows * joined);

  std::vector<Extent> extents;
  for (const Strip& strip : strips) extents.push_back({strip.rows * strip.columns, strip.rows * strip.columns});
  reduce_pieces(
      job, extents,
      [&](const Piece& piece) {
        const Strip& strip = strips[piece.item];
        return (strip.rows % ColumnSums::kRows == 0 ? measure_columns : measure_transposed)(layout.values, strip);
      },
      [&](const Piece& piece, const std::vector<Moments>& columns) {
        const std::uint64_t first = strips[piece.item].first_column;
        for (std::size_t i = 0; i < columns.size(); ++i)
          channels[(first + i) / layout.inner % layout.channels].merge(columns[i]);
      });
}

}  // namespace

std::vector<Moments> measure_channels(Job& job, const Array& array, std::size_t axis) {
  const auto at = array.shape.begin() + static_cast<std::ptrdiff_t>(axis);
  std::vector<Moments> channels(*at);
  if (array.values->count == 0) return channels;
  const Layout layout =
      as_stored({array.values, std::accumulate(array.shape.begin(), at, std::uint64_t{1}, std::multiplies()), *at,
                 std::accumulate(at + 1, array.shape.end(), std::uint64_t{1}, std::multiplies())});
  if (layout.inner >= kShortestRun || layout.outer == 1) {
    measure_by_runs(job, *layout.values, layout.inner, channels);
  } else if (layout.outer >= kFewestRows && layout.values->lane == Lane::Float32) {
    measure_by_columns(job, layout, channels);
  } else {
    const ViewPtr by_channel =
        views::transposed(layout.values, {layout.outer, layout.channels, layout.inner}, {1, 0, 2});
    measure_by_runs(job, *by_channel, layout.outer * layout.inner, channels);
  }
  return channels;
}

}  // namespace weighbridge
