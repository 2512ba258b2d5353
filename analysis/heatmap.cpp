#include "analysis/heatmap.h"

#include <cmath>

#include "analysis/reader.h"
#include "analysis/task_graph.h"
#include "kernels/dispatch.h"
#include "kernels/folding.h"

namespace weighbridge {
namespace {

constexpr std::uint64_t kWidestStackedRow = 1 << 16;
constexpr std::uint64_t kNarrowestStack = 256;

// Divides `size` positions among `cells`.
struct Ruler {
  std::uint64_t size;
  std::uint64_t cells;

  std::uint64_t start_of(std::uint64_t cell) const { return static_cast<unsigned __int128>(cell) * size / cells; }
  std::uint64_t cell_of(std::uint64_t position) const {
    return (static_cast<unsigned __int128>(position + 1) * cells - 1) / size;
  }
};

// In both reductions a total of zero stands for no values.
template <class T>
struct Largest {
  using Total = MagnitudeKey<T>;
  static Total combine(Total a, Total b) { return std::max(a, b); }
  static void stack(std::span<const T> values, Total* totals) {
    kernels<FoldKernels<T>>().keep_largest(values.data(), values.size(), totals);
  }
  static double result(Total total, std::uint64_t /*values*/) { return std::bit_cast<T>(std::rotr(total, 1)); }
};

template <class T>
struct Mean {
  using Total = double;
  static constexpr double kWeight = 0x1p-64;  // So that a sum of float64 values cannot overflow.
  static Total combine(Total a, Total b) { return a + b; }
  static void stack(std::span<const T> values, Total* totals) {
    kernels<FoldKernels<T>>().add_up(values.data(), values.size(), kWeight, totals);
  }
  static double result(Total total, std::uint64_t values) { return total / static_cast<double>(values) / kWeight; }
};

// The rows of one row of cells are first stacked, column by column, which is SIMD work whatever the cells' width.
template <class T, class Fold>
class CellReducer {
 public:
  using Total = typename Fold::Total;

  CellReducer(const View& values, GridSize matrix, GridSize cells)
      : values_(values), down_{matrix.rows, cells.rows}, across_{matrix.columns, cells.columns} {
    for (std::uint64_t cell = 0; cell <= cells.columns; ++cell) starts_.push_back(across_.start_of(cell));
  }

  std::vector<double> run(Job& job) const {
    std::vector<Total> totals(down_.cells * across_.cells);
    const Extent extent{values_.count};
    reduce_pieces(
        job, std::span(&extent, 1), [&](const Piece& piece) { return reduce(piece.first, piece.first + piece.count); },
        [&](const Piece& piece, const std::vector<Total>& part) {
          Total* first = &totals[down_.cell_of(piece.first / across_.size) * across_.cells];
          std::transform(part.begin(), part.end(), first, first, [](Total a, Total b) { return Fold::combine(a, b); });
        });
    std::vector<double> cells(totals.size());
    for (std::uint64_t row = 0, at = 0; row < down_.cells; ++row) {
      const std::uint64_t height = down_.start_of(row + 1) - down_.start_of(row);
      for (std::uint64_t cell = 0; cell < across_.cells; ++cell, ++at) {
        cells[at] = Fold::result(totals[at], height * (starts_[cell + 1] - starts_[cell]));
      }
    }
    return cells;
  }

 private:
  // The rows of cells that the range touches.
  std::vector<Total> reduce(std::uint64_t position, std::uint64_t end) const {
    const std::uint64_t columns = across_.size;
    const std::uint64_t first_row = down_.cell_of(position / columns);
    std::vector<Total> totals((down_.cell_of((end - 1) / columns) + 1 - first_row) * across_.cells);
    const bool stacks = columns <= kWidestStackedRow;
    std::vector<Total> stack(stacks ? columns * divide_up(kNarrowestStack, columns) : kTileValues);
    TileReader<T> reader(values_, position, end - position);
    for (std::uint64_t row = first_row; position < end;) {
      const std::uint64_t row_end = std::min(end, down_.start_of(row + 1) * columns);
      const std::uint64_t start = position;
      const std::uint64_t stop = stacks ? row_end : std::min(row_end, start + stack.size());
      for (std::size_t at = 0; position < stop;) {
        const auto tile = reader.next(std::min({kTileValues, stop - position, stack.size() - at}));
        Fold::stack(tile, stack.data() + at);
        position += tile.size();
        at = at + tile.size() == stack.size() ? 0 : at + tile.size();
      }
      const auto used = std::span(stack).first(std::min(stack.size(), stop - start));
      add_to_cells(used, start % columns, &totals[(row - first_row) * across_.cells]);
      std::fill(used.begin(), used.end(), Total{0});
      if (position == row_end) ++row;
    }
    return totals;
  }

  void add_to_cells(std::span<const Total> stack, std::uint64_t column, Total* cells) const {
    std::uint64_t cell = across_.cell_of(column);
    for (std::size_t at = 0; at < stack.size();) {
      const std::size_t stop = std::min(stack.size(), at + starts_[cell + 1] - column);
      Total total = cells[cell];
      for (; at < stop; ++at) total = Fold::combine(total, stack[at]);
      cells[cell] = total;
      cell = cell + 1 == across_.cells ? 0 : cell + 1;
      column = starts_[cell];
    }
  }

  const View& values_;
  Ruler down_;
  Ruler across_;
  std::vector<std::uint64_t> starts_;  // The first column of each cell, then the number of columns.
};

}  // namespace

GridSize folded(const Shape& shape, std::size_t fold) {
  GridSize size{1, 1};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) (axis < fold ? size.rows : size.columns) *= shape[axis];
  return size;
}

std::size_t squarest_fold(const Shape& shape) {
  if (shape.size() < 2) return 0;
  const auto longer_side = [&](std::size_t fold) {
    return std::max(folded(shape, fold).rows, folded(shape, fold).columns);
  };
  std::size_t best = 1;
  for (std::size_t fold = 2; fold < shape.size(); ++fold) best = longer_side(fold) < longer_side(best) ? fold : best;
  return best;
}

std::vector<double> reduce_to_cells(Job& job, const View& values, GridSize matrix, GridSize cells,
                                    Reduction reduction) {
  return with_float_type(values, [&]<class T>(T) {
    return reduction == Reduction::Mean ? CellReducer<T, Mean<T>>(values, matrix, cells).run(job)
                                        : CellReducer<T, Largest<T>>(values, matrix, cells).run(job);
  });
}

}  // namespace weighbridge
