#include "analysis/quantize/ranges.h"

#include "analysis/reader.h"
#include "analysis/task_graph.h"
#include "kernels/dispatch.h"
#include "kernels/quantize.h"

namespace weighbridge {
namespace {

// Every piece of work holds a table of them all.
constexpr std::uint64_t kMostCells = 1 << 22;

// What one piece finds, for the cells of `grouping`.
template <class T>
struct Bounds {
  Grouping grouping;
  std::vector<T> low = std::vector<T>(grouping.cells());
  std::vector<T> high = low;
};

template <class T>
std::vector<CellRanges> ranges_in(const View& values, const Piece& piece, std::span<const CellRanges> wanted) {
  std::vector<Bounds<T>> all;
  for (const CellRanges& ranges : wanted) all.push_back({ranges.grouping.unrolled()});
  const auto widen_ranges = kernels<ScaleKernels<T>>().widen_ranges;
  for_each_tile<T>(values, piece.first, piece.count, [&](std::span<const T> tile, std::uint64_t position) {
    for (Bounds<T>& bounds : all) {
      bounds.grouping.for_each_segment(
          position, tile.size(), [&](std::size_t offset, std::size_t length, std::uint64_t cell) {
            widen_ranges(tile.data() + offset, length, std::min<std::uint64_t>(bounds.grouping.run, length),
                         &bounds.low[cell], &bounds.high[cell]);
          });
    }
  });
  std::vector<CellRanges> found;
  for (const auto& [grouping, low, high] : all)
    found.push_back({grouping, {low.begin(), low.end()}, {high.begin(), high.end()}});
  return found;
}

void widen(CellRanges& ranges, const CellRanges& found) {
  const bool is_unrolled = found.grouping != ranges.grouping;
  for (std::size_t i = 0; i < found.low.size(); ++i) {
    const std::size_t cell = is_unrolled ? ranges.grouping.cell_at(i) : i;
    ranges.low[cell] = std::min(ranges.low[cell], found.low[i]);
    ranges.high[cell] = std::max(ranges.high[cell], found.high[i]);
  }
}

}  // namespace

void TensorRanges::add(const Grouping& grouping, std::string_view name) {
  if (find(grouping) != nullptr) return;
  const std::uint64_t cells = grouping.cells();
  if (cells > kMostCells) {
    fail(Failure::OverLimit,
         "{} would have {} scales along an inner axis, and at most {} are possible: use group=", name, cells,
         kMostCells);
  }
  ranges_.push_back({grouping, std::vector<double>(cells), std::vector<double>(cells)});
}

std::uint64_t TensorRanges::cells() const {
  std::uint64_t total = 0;
  for (const CellRanges& ranges : ranges_) total += ranges.low.size();
  return total;
}

const CellRanges* TensorRanges::find(const Grouping& grouping) const {
  const auto found = std::find_if(ranges_.begin(), ranges_.end(),
                                  [&](const CellRanges& ranges) { return ranges.grouping == grouping; });
  return found == ranges_.end() ? nullptr : &*found;
}

void find_ranges(Job& job, std::span<TensorRanges> tensors) {
  std::vector<Extent> extents;
  for (const TensorRanges& tensor : tensors) extents.push_back({tensor.ranges_.empty() ? 0 : tensor.values_->count});
  reduce_pieces(
      job, extents,
      [&](const Piece& piece) {
        const TensorRanges& tensor = tensors[piece.item];
        return with_float_type(*tensor.values_,
                               [&]<class T>(T) { return ranges_in<T>(*tensor.values_, piece, tensor.ranges_); });
      },
      [&](const Piece& piece, const std::vector<CellRanges>& found) {
        for (std::size_t i = 0; i < found.size(); ++i) widen(tensors[piece.item].ranges_[i], found[i]);
      });
}

}  // namespace weighbridge
