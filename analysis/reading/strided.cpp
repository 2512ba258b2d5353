// A range of a strided view is a few boxes. Each is halved until it is rows of the base, a panel to transpose, or
// so compact that the base can be read in one go and picked from.
#include <array>

#include "analysis/reading/band.h"
#include "analysis/reading/nodes.h"
#include "analysis/reading/panel.h"
#include "kernels/dispatch.h"
#include "kernels/tile.h"

namespace weighbridge {
namespace {

constexpr std::size_t kScratchValues = Panel::kMostValues;
constexpr std::uint64_t kShortestRow = 32;  // Worth a call of its own.
constexpr std::uint64_t kPanelRows = 16;    // Of the base, or a multiple; they become a cache line of each output row.
constexpr std::uint64_t kPanelColumns = Panel::kMostValues / kPanelRows;
constexpr std::uint64_t kMostSkippedShare = 16;  // Reading this many values to keep one costs about a call.
constexpr std::uint64_t kBandValues = 1 << 17;   // Fits the second-level cache.
constexpr std::uint64_t kLargestBand = 1 << 22;

// The axis along which values lie closest in the base, if that is worth reading whole and thinning; else null.
template <class Axis>
Axis* closest_axis(std::span<Axis> axes) {
  constexpr std::int64_t kWidestStep = 8;
  Axis* closest = nullptr;
  for (Axis& axis : axes) {
    const std::int64_t step = std::abs(axis.stride);
    if (axis.size > 1 && step > 0 && step <= (closest != nullptr ? std::abs(closest->stride) : kWidestStep))
      closest = &axis;
  }
  return closest;
}

struct BoxAxis {
  std::uint64_t size;
  std::int64_t stride;
  std::uint64_t out_stride;

  std::uint64_t reach() const { return (size - 1) * static_cast<std::uint64_t>(std::abs(stride)); }
};

// Calls visit(offset, out offset) for every index of the axes, the last one fastest.
template <class Visit>
void for_each_index(std::span<const BoxAxis> axes, std::int64_t offset, std::uint64_t out, const Visit& visit) {
  if (axes.empty()) return visit(offset, out);
  const BoxAxis axis = axes.front();
  for (std::uint64_t i = 0; i < axis.size; ++i, offset += axis.stride, out += axis.out_stride) {
    axes.size() == 1 ? visit(offset, out) : for_each_index(axes.subspan(1), offset, out, visit);
  }
}

template <class T>
class BoxReader {
 public:
  BoxReader(const View& base, std::span<BoxAxis> axes) : base_(base), axes_(axes) {}

  void read(std::int64_t offset, T* out) {
    const BoxAxis& last = axes_.back();
    if (last.stride == 1 && last.size >= kShortestRow) return read_rows(offset, out);
    std::uint64_t span = 1;
    std::uint64_t values = 1;
    BoxAxis* widest = &axes_.front();
    for (BoxAxis& axis : axes_) {
      span += axis.reach();
      values *= axis.size;
      if (axis.reach() > widest->reach()) widest = &axis;
    }
    BoxAxis* close = closest_axis(axes_.first(axes_.size() - 1));
    if (close != nullptr && close->size >= 8 && last.size >= kPanelRows &&
        std::abs(last.stride) >= std::int64_t{kShortestRow}) {
      return read_panels(*close, offset, out);
    }
    if (span <= kScratchValues && span <= kMostSkippedShare * (values + 4)) return pick(span, offset, out);
    const std::uint64_t size = widest->size;
    const std::uint64_t half = size / 2;
    widest->size = half;
    read(offset, out);
    widest->size = size - half;
    read(offset + static_cast<std::int64_t>(half) * widest->stride, out + half * widest->out_stride);
    widest->size = size;
  }

 private:
  std::span<const BoxAxis> outer_axes() const { return axes_.first(axes_.size() - 1); }

  void read_rows(std::int64_t offset, T* out) const {
    for_each_index(outer_axes(), offset, 0, [&](std::int64_t row, std::uint64_t to) {
      read_values(base_, static_cast<std::uint64_t>(row), axes_.back().size, out + to);
    });
  }

  void pick(std::uint64_t span, std::int64_t offset, T* out) {
    std::int64_t lowest = offset;
    for (const BoxAxis& axis : axes_) lowest -= axis.stride < 0 ? static_cast<std::int64_t>(axis.reach()) : 0;
    read_values(base_, static_cast<std::uint64_t>(lowest), span, scratch_);
    // The longer of the last two axes makes the inner loop.
    const std::size_t paired = std::min<std::size_t>(2, axes_.size());
    BoxAxis inner = axes_.back();
    BoxAxis outer = paired == 2 ? axes_[axes_.size() - 2] : BoxAxis{1, 0, 0};
    if (outer.size > inner.size) std::swap(outer, inner);
    for_each_index(axes_.first(axes_.size() - paired), offset - lowest, 0, [&](std::int64_t from, std::uint64_t to) {
      for (std::uint64_t i = 0; i < outer.size; ++i) {
        const T* source = scratch_ + from + static_cast<std::int64_t>(i) * outer.stride;
        T* target = out + to + i * outer.out_stride;
        if (inner.out_stride == 1 && inner.size >= kShortestRow) {
          kernels<TileKernels<T>>().take_every(source, inner.stride, inner.size, target);
          continue;
        }
#pragma GCC unroll 4
        for (std::uint64_t k = 0; k < inner.size; ++k) {
          target[k * inner.out_stride] = source[static_cast<std::int64_t>(k) * inner.stride];
        }
      }
    });
  }

  // Keeps every `step`th value of each row, from its end if that is negative.
  void thin(const Panel& panel, std::int64_t step, std::uint64_t columns) {
    T kept[kPanelColumns];
    for (T* row = scratch_; row < scratch_ + panel.rows * panel.columns; row += panel.columns) {
      kernels<TileKernels<T>>().take_every(step < 0 ? row + panel.columns - 1 : row, step, columns, kept);
      std::copy_n(kept, columns, row);
    }
  }

  void read_panels(BoxAxis& close, std::int64_t offset, T* out) {
    const BoxAxis along = close;
    const BoxAxis across = axes_.back();
    const auto step = static_cast<std::uint64_t>(std::abs(along.stride));
    const std::uint64_t widest = std::min(kPanelColumns / step, along.size);
    const std::uint64_t panel_rows = Panel::kMostValues / (widest * step) / kPanelRows * kPanelRows;
    close.size = 1;
    for_each_index(outer_axes(), offset, 0, [&](std::int64_t corner, std::uint64_t to) {
      for (std::uint64_t column = 0; column < along.size; column += widest) {
        const std::uint64_t columns = std::min(widest, along.size - column);
        const std::int64_t left =
            corner + static_cast<std::int64_t>(along.stride < 0 ? column + columns - 1 : column) * along.stride;
        const auto panel_at = [&](std::uint64_t row) {
          return Panel{static_cast<std::uint64_t>(left + static_cast<std::int64_t>(row) * across.stride), across.stride,
                       std::min(panel_rows, across.size - row), (columns - 1) * step + 1};
        };
        for (std::uint64_t row = 0; row < across.size; row += panel_rows) {
          const Panel panel = panel_at(row);
          read_panel(base_, panel, scratch_);
          if (row + panel.rows < across.size) prefetch_panel(base_, panel_at(row + panel.rows));
          if (along.stride != 1) thin(panel, along.stride, columns);
          kernels<TileKernels<T>>().transpose(scratch_, panel.columns, panel.rows, columns,
                                              out + to + column * along.out_stride + row, along.out_stride);
        }
      }
    });
    close.size = along.size;
  }

  const View& base_;
  std::span<BoxAxis> axes_;
  alignas(64) T scratch_[kScratchValues];
};

}  // namespace

template <class T>
void read_strided(const View::Strided& node, std::uint64_t first, std::size_t count, T* out) {
  const std::size_t rank = node.axes.size();
  std::array<BoxAxis, kMaxRank> box;
  for (std::uint64_t level = rank, out_stride = 1; level-- > 0; out_stride *= node.axes[level].size) {
    box[level] = {0, node.axes[level].stride, out_stride};
  }
  while (count > 0) {
    // The largest box at `first`: single indices of the outer axes, a run along one, and all of the inner ones.
    auto offset = static_cast<std::int64_t>(node.offset);
    std::size_t length = 0;
    std::size_t run_level = 0;
    for (std::size_t level = 0; level < rank; ++level) {
      BoxAxis& axis = box[level];
      const std::uint64_t index = first / axis.out_stride % node.axes[level].size;
      offset += static_cast<std::int64_t>(index) * axis.stride;
      axis.size = node.axes[level].size;
      if (length > 0 || first % axis.out_stride != 0 || count < axis.out_stride) continue;
      axis.size = std::min<std::uint64_t>(axis.size - index, count / axis.out_stride);
      length = axis.size * axis.out_stride;
      run_level = level;
    }
    BoxReader<T>(*node.base, std::span(box).subspan(run_level, rank - run_level)).read(offset, out);
    first += length;
    count -= length;
    out += length;
  }
}

template <class T>
void read_band(const View::Strided& node, std::uint64_t first_row, std::uint64_t rows, T* out,
               std::uint64_t out_stride) {
  const auto [down, along] = std::pair(node.axes.front(), node.axes.back());
  BoxAxis box[] = {{rows, down.stride, out_stride}, {along.size, along.stride, 1}};
  BoxReader<T>(*node.base, box)
      .read(static_cast<std::int64_t>(node.offset) + static_cast<std::int64_t>(first_row) * down.stride, out);
}

std::size_t band_values(const View::Strided& node) {
  const auto* close = closest_axis(std::span(node.axes).first(node.axes.size() - 1));
  if (close == nullptr) return 0;
  std::uint64_t row_values = 1;
  for (const auto* inner = close + 1; inner <= &node.axes.back(); ++inner) row_values *= inner->size;
  const std::uint64_t rows = std::min({close->size, std::max<std::uint64_t>(kBandValues / row_values / 32 * 32, 32),
                                       std::max<std::uint64_t>(kLargestBand / row_values, 1)});
  return rows * row_values > kTileValues && rows > 1 ? rows * row_values : 0;
}

template void read_band(const View::Strided&, std::uint64_t, std::uint64_t, float*, std::uint64_t);
template void read_band(const View::Strided&, std::uint64_t, std::uint64_t, double*, std::uint64_t);
template void read_strided(const View::Strided&, std::uint64_t, std::size_t, float*);
template void read_strided(const View::Strided&, std::uint64_t, std::size_t, double*);
template void read_strided(const View::Strided&, std::uint64_t, std::size_t, std::int64_t*);

}  // namespace weighbridge
