#include "analysis/diff/measure.h"

#include <cmath>
#include <utility>

#include "analysis/diff/band.h"
#include "analysis/diff/layout.h"
#include "analysis/diff/piece.h"
#include "analysis/task_graph.h"

namespace weighbridge::diff {
namespace {

constexpr std::uint64_t kMostColumns = 1 << 20;
constexpr std::uint64_t kRowsInPanel = 16;         // A transposition works on this many at a time.
constexpr std::uint64_t kShortestColumn = 8;       // The error of fewer values is too much a matter of chance.
constexpr std::uint64_t kLongestKernel = 1 << 16;  // A longer "row" is a matrix itself, as in a stack of experts.

// However coarse the steps of a matrix are, they do not explain losing all of it.
constexpr double kMostLostShare = 0.9;

// The length of a row when the pair is seen as a matrix of channels; 0 when it has none.
std::uint64_t row_length(const Aligned& pair) {
  const Shape shape = squeezed(pair.shape);
  if (shape.size() < 2 || pair.a.values->count == 0) return 0;
  const std::uint64_t rest = pair.a.values->count / shape.front();
  const bool is_channel_first = rest <= kLongestKernel && shape.front() >= std::min(kShortestColumn, shape.back());
  const std::uint64_t length = is_channel_first ? rest : shape.back();
  return length <= kMostColumns ? length : 0;
}

// Whole rows.
std::uint64_t piece_values(const Aligned& pair, std::uint64_t row_length) {
  const std::uint64_t row = std::max<std::uint64_t>(row_length, 1);
  const std::uint64_t rows = divide_up(pair.is_b_transposed ? band_values(row) : kPieceValues, row);
  return (rows < kRowsInPanel ? rows : rows / kRowsInPanel * kRowsInPanel) * row;
}

// One bad row spoils every column, and the other way round: the axis with the smaller share of them has the fault.
// Where all have changed, as in a fine-tuned model, it is the axis whose worst is furthest from the mean.
UnexplainedChannels unexplained_channels(const Aligned& pair, const Partial& whole, std::uint64_t row_length) {
  if (whole.columns.empty()) return {};
  const std::uint64_t count = pair.a.values->count;
  const std::uint64_t rows = count / row_length;

  ChannelTally columns;
  if (rows >= kShortestColumn) {
    columns.add(0, whole.columns, sacrifice_in_columns(pair) > 0 ? whole.allowed / static_cast<double>(row_length) : 0);
  }
  const bool is_everywhere = 2 * columns.count > row_length && 2 * whole.rows.count > rows;
  const bool is_in_columns =
      is_everywhere
          ? columns.worst_excess * static_cast<double>(row_length) > whole.rows.worst_excess * static_cast<double>(rows)
          : whole.rows.count == 0 || columns.count * rows < whole.rows.count * row_length;
  if (columns.count > 0 && is_in_columns) return {columns.count, row_length, columns.worst, rows, row_length};
  return {whole.rows.count, rows, whole.rows.worst * row_length, row_length, 1};
}

Measurement finished(const Aligned& pair, Partial whole, std::uint64_t row_length) {
  Measurement& found = whole.found;
  found.channels = unexplained_channels(pair, whole, row_length);
  const SquaredAllowance allowance = allowance_of(pair);
  const Exact of_floats =
      allowance.relative * found.error.a_squares + allowance.floor * static_cast<Exact>(found.error.finite);
  Exact with_steps = std::isfinite(whole.allowed) ? whole.allowed : 0;
  if (row_length > 0) with_steps = std::min(with_steps, kMostLostShare * found.error.a_squares);
  found.allowed_squares = std::max(of_floats, with_steps);
  return found;
}

}  // namespace

std::vector<Measurement> measure_pairs(Job& job, std::span<const Aligned* const> pairs) {
  std::vector<Extent> extents;
  std::vector<std::uint64_t> row_lengths;
  for (const Aligned* pair : pairs) {
    const std::uint64_t length = row_lengths.emplace_back(row_length(*pair));
    extents.push_back({pair->a.values->count, piece_values(*pair, length)});
  }
  std::vector<Measurement> results(pairs.size());
  Partial whole;
  reduce_pieces(
      job, extents,
      [&](const Piece& piece) { return measure_piece(*pairs[piece.item], piece, row_lengths[piece.item]); },
      [&](const Piece& piece, Partial&& partial) {
        whole.merge(std::move(partial));
        if (piece.first + piece.count < extents[piece.item].values) return;
        results[piece.item] = finished(*pairs[piece.item], std::exchange(whole, {}), row_lengths[piece.item]);
      });
  return results;
}

}  // namespace weighbridge::diff
