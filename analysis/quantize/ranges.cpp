#include "analysis/quantize/ranges.h"

#include "analysis/reader.h"
#include "analysis/task_graph.h"
#include "kernels/dispatch.h"
#include "kernels/quantize.h"

namespace weighbridge {
namespace {

// Every piece of work holds a table of them all.
constexpr std::uint64_t kMostCells = 1 << 22;

template <class T>
std::vector<CellRanges> ranges_in(const View& values, const Piece& piece, std::span<const CellRanges> wanted) {
  std::vector<std::vector<T>> bounds;  // For each grouping: the lows, then the highs.
  for (const CellRanges& ranges : wanted) bounds.emplace_back(2 * ranges.low.size());
  const auto widen_ranges = kernels<ScaleKernels<T>>().widen_ranges;
  for_each_tile<T>(values, piece.first, piece.count, [&](std::span<const T> tile, std::uint64_t position) {
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      const Grouping& grouping = wanted[i].grouping;
      T* low = bounds[i].data();
      T* high = low + wanted[i].low.size();
      grouping.for_each_segment(position, tile.size(), [&](std::size_t offset, std::size_t length, std::uint64_t cell) {
        widen_ranges(tile.data() + offset, length, std::min<std::uint64_t>(grouping.run, length), low + cell,
                     high + cell);
      });
    }
  });
  std::vector<CellRanges> found;
  for (const std::vector<T>& both : bounds) {
    const auto middle = both.begin() + std::ssize(both) / 2;
    found.push_back({{}, {both.begin(), middle}, {middle, both.end()}});
  }
  return found;
}

void widen(CellRanges& ranges, const CellRanges& found) {
  for (std::size_t cell = 0; cell < ranges.low.size(); ++cell) {
    ranges.low[cell] = std::min(ranges.low[cell], found.low[cell]);
    ranges.high[cell] = std::max(ranges.high[cell], found.high[cell]);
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
