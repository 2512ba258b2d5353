#include "analysis/reading/panel.h"

#include <cstring>
#include <optional>

#include "analysis/reading/nodes.h"
#include "kernels/dispatch.h"

namespace weighbridge {
namespace {

// Where the panel's runs lie among the blocks. Empty unless they are whole blocks.
std::optional<Panel> in_bytes(const ElementType& type, const Panel& panel) {
  if (panel.first % type.block_values + panel.stride % type.block_values != 0 || panel.stride < 0 ||
      panel.columns % type.block_values != 0) {
    return std::nullopt;
  }
  return Panel{type.bytes_for(panel.first), static_cast<std::int64_t>(type.bytes_for(panel.stride)), panel.rows,
               type.bytes_for(panel.columns)};
}

// Blocks are gathered as stored and decoded together: run by run, a decoder would prefetch what is not wanted.
template <class T>
bool gather_blocks(const View::Packed& node, const Panel& panel, T* out) {
  const std::optional<Panel> bytes = in_bytes(*node.type, panel);
  if (!bytes || node.order != std::endian::little) return false;
  alignas(64) std::byte gathered[Panel::kMostValues * sizeof(T)];
  for (std::uint64_t row = 0; row < panel.rows; ++row) {
    std::memcpy(gathered + row * bytes->columns, node.bytes.data() + bytes->start_of(row), bytes->columns);
  }
  node.type->decode(gathered, panel.rows * panel.columns / node.type->block_values, out);
  return true;
}

bool lies_in_columns(const View::ColumnPacked& node, const Panel& panel) {
  return panel.stride > 0 && panel.stride % node.columns == 0 &&
         panel.first % node.columns + panel.columns <= node.columns;
}

// Whether the panel's rows up to `row` are all the same, from the one on where `known` starts.
bool rows_repeat(const Repetition& known, const Panel& panel, std::uint64_t row) {
  return panel.stride >= 0 && panel.start_of(row) + panel.columns <= known.end && panel.stride % known.period == 0;
}

// Returns how far apart the rows lie in `out`: 0 where they are all the same, as those of scales often are.
template <class T>
std::size_t read_distinct_rows(const View& view, const Panel& panel, T* out) {
  if (!rows_repeat(repetition_at(view, panel.first), panel, panel.rows - 1)) {
    read_panel(view, panel, out);
    return panel.columns;
  }
  read_values(view, panel.first, panel.columns, out);
  return 0;
}

template <class T>
void read_scaled(const View::Affine& node, const Panel& panel, T* out) {
  alignas(64) T scales[Panel::kMostValues];
  alignas(64) T zeros[Panel::kMostValues];
  read_panel(*node.codes, panel, out);
  const std::size_t scale_stride = read_distinct_rows(*node.scale, panel, scales);
  const std::size_t zero_stride = node.zero ? read_distinct_rows(*node.zero, panel, zeros) : 0;
  const auto scale = kernels<ScalingKernels<T>>().scale;
  for (std::uint64_t row = 0; row < panel.rows; ++row) {
    T* values = out + row * panel.columns;
    scale({values}, {scales + row * scale_stride, node.zero ? zeros + row * zero_stride : nullptr}, panel.columns,
          values);
  }
}

}  // namespace

template <class T>
void read_panel(const View& view, const Panel& panel, T* out) {
  if (is_native<T>(view)) {
    if (const auto* node = view.as<View::Affine>()) return read_scaled(*node, panel, out);
    if (const auto* node = view.as<View::Packed>(); node != nullptr && gather_blocks(*node, panel, out)) return;
  }
  if constexpr (std::is_same_v<T, float>) {
    if (const auto* node = view.as<View::ColumnPacked>(); node != nullptr && lies_in_columns(*node, panel)) {
      const std::uint64_t top = panel.first / node->columns;
      const std::uint64_t column = panel.first % node->columns;
      const std::uint64_t step = panel.stride / node->columns;
      for (std::uint64_t row = 0; row < panel.rows; ++row) {
        read_word_row(*node, top + row * step, column, panel.columns, out + row * panel.columns);
      }
      return;
    }
  }
  Repetition known;
  for (std::uint64_t row = 0; row < panel.rows; ++row, out += panel.columns) {
    if (rows_repeat(known, panel, row)) {
      std::copy_n(out - panel.columns, panel.columns, out);
    } else {
      known = repetition_at(view, panel.start_of(row));
      read_values(view, panel.start_of(row), panel.columns, out);
    }
  }
}

void prefetch_panel(const View& view, const Panel& panel) {
  if (const auto* node = view.as<View::Affine>()) return prefetch_panel(*node->codes, panel);
  if (const auto* node = view.as<View::Lookup>()) return prefetch_panel(*node->codes, panel);
  if (const auto* node = view.as<View::ColumnPacked>();
      node != nullptr && lies_in_columns(*node, panel) && static_cast<std::uint64_t>(panel.stride) == node->columns) {
    const std::uint64_t top = panel.first / node->columns;
    for (std::uint64_t word = top * node->bits / 32; 32 * word < (top + panel.rows) * node->bits; ++word) {
      prefetch_bytes(
          {node->words.data() + 4 * (word * node->columns + panel.first % node->columns), 4 * panel.columns});
    }
  }
  const auto* node = view.as<View::Packed>();
  const std::optional<Panel> bytes = node != nullptr ? in_bytes(*node->type, panel) : std::nullopt;
  for (std::uint64_t row = 0; bytes && row < panel.rows; ++row) {
    prefetch_bytes({node->bytes.data() + bytes->start_of(row), bytes->columns});
  }
}

template void read_panel(const View&, const Panel&, float*);
template void read_panel(const View&, const Panel&, double*);
template void read_panel(const View&, const Panel&, std::int64_t*);

}  // namespace weighbridge
