#include "api/values/preview.h"

#include <fmt/format.h>

#include "api/text.h"
#include "api/values/export.h"

namespace weighbridge {
namespace {

constexpr std::uint64_t kMostRows = 40;
constexpr std::uint64_t kGapMark = UINT64_MAX;

// All of 0...size - 1, or both ends with kGapMark between.
std::vector<std::uint64_t> shown_indices(std::uint64_t size, std::uint64_t most) {
  std::vector<std::uint64_t> indices;
  for (std::uint64_t i = 0; i < std::min(size, most); ++i) {
    indices.push_back(size <= most || i < most / 2 ? i : i == most / 2 ? kGapMark : size - most + i);
  }
  return indices;
}

std::string row_label(const Shape& shape, std::uint64_t row) {
  const Shape outer(shape.begin(), shape.end() - (shape.size() > 1 ? 1 : 0));
  return fmt::format("{}", fmt::join(position_in(outer, row), ","));
}

}  // namespace

std::string preview_text(const Array& array, std::size_t width) {
  const View& view = *array.values;
  if (view.count == 0) return "no values\n";
  const std::uint64_t columns = array.shape.size() > 1 ? array.shape.back() : 1;
  const std::uint64_t rows = view.count / columns;
  const std::size_t label_width = row_label(array.shape, rows - 1).size();
  const std::size_t cell_width = view.integral && view.lane == Lane::Float32 ? 8 : view.lane == Lane::Float32 ? 17 : 26;
  const auto shown_columns =
      shown_indices(columns, std::max<std::size_t>(3, (width - std::min(width, label_width)) / cell_width));

  std::vector<TextTable::Column> heads = {{"", TextTable::Column::Kind::Text}};
  for (const std::uint64_t column : shown_columns) {
    heads.push_back({column == kGapMark       ? "…"
                     : array.shape.size() > 1 ? std::to_string(column)
                                              : "value",
                     TextTable::Column::Kind::Number});
  }
  TextTable table(std::move(heads));
  for (const std::uint64_t row : shown_indices(rows, kMostRows)) {
    std::vector<std::string> cells = {row == kGapMark ? "…" : row_label(array.shape, row)};
    for (const std::uint64_t column : shown_columns) {
      std::string& cell = cells.emplace_back("…");
      if (row == kGapMark || column == kGapMark) continue;
      for_each_element(view, row * columns + column, 1, [&](auto value) { cell = fmt::format("{}", value); });
    }
    table.add_row(std::move(cells));
  }
  return table.render(width);
}

}  // namespace weighbridge
