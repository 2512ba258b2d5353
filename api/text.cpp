#include "api/text.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include <fmt/format.h>
#include <utf8cpp/utf8.h>

namespace weighbridge {
namespace {

constexpr std::size_t kGap = 2;
constexpr std::size_t kComfortableName = 28;  // Below this, a column is given up before names shrink further.
constexpr std::size_t kShortestName = 12;

bool controls_the_terminal(char32_t code) {
  const bool reorders = code == 0x061C || code == 0x200E || code == 0x200F || (code >= 0x2028 && code <= 0x202E) ||
                        (code >= 0x2066 && code <= 0x2069);
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || reorders;
}

bool is_plain_ascii(std::string_view text) {
  return std::all_of(text.begin(), text.end(), [](unsigned char byte) { return byte >= 0x20 && byte < 0x7F; });
}

std::size_t display_width(std::string_view text) {
  if (is_plain_ascii(text)) return text.size();
  // fmt knows which characters are wide: the padding that it adds is what the text leaves of the field.
  const std::size_t field = 2 * text.size();
  return field - (fmt::formatted_size("{:{}}", text, field) - text.size());
}

// Both ends of a tensor's name matter, the end more.
std::string shortened(std::string_view text, std::size_t width) {
  const auto is_continuation = [&](std::size_t at) { return (static_cast<unsigned char>(text[at]) & 0xC0) == 0x80; };
  std::size_t head = (width - 1) / 3;
  std::size_t tail = text.size() - (width - 1 - head);
  while (head > 0 && is_continuation(head)) --head;
  while (tail < text.size() && is_continuation(tail)) ++tail;
  return fmt::format("{}…{}", text.substr(0, head), text.substr(tail));
}

std::size_t total_width(const std::vector<std::size_t>& widths) {
  return std::accumulate(widths.begin(), widths.end(), std::size_t{0},
                         [](std::size_t sum, std::size_t width) { return sum + (width > 0 ? width + kGap : 0); }) -
         kGap;
}

// Widths that fit `limit` if they can; 0 for a column that is left out.
std::vector<std::size_t> fitted(const std::vector<TextTable::Column>& columns, std::vector<std::size_t> natural,
                                std::size_t limit) {
  const auto with_names_cut_to = [&](std::size_t shortest) {
    std::vector<std::size_t> widths = natural;
    std::size_t cap = limit;
    do {
      for (std::size_t i = 0; i < widths.size(); ++i) {
        if (columns[i].kind == TextTable::Column::Kind::Name) widths[i] = std::min(widths[i], std::max(cap, shortest));
      }
    } while (total_width(widths) > limit && cap-- > shortest);
    return widths;
  };
  while (total_width(with_names_cut_to(kComfortableName)) > limit) {
    std::size_t worst = 0;
    const auto rank = [&](std::size_t i) { return natural[i] > 0 ? columns[i].expendable : 0; };
    for (std::size_t i = 1; i < columns.size(); ++i) worst = rank(i) > rank(worst) ? i : worst;
    if (rank(worst) == 0) break;
    natural[worst] = 0;
  }
  return with_names_cut_to(kShortestName);
}

}  // namespace

std::string valid_utf8(std::string_view text) {
  // The library throws on a sequence that the end cuts short, but replaces one that a space does.
  const std::string ended = std::string(text) + ' ';
  std::string valid;
  utf8::replace_invalid(ended.begin(), ended.end(), std::back_inserter(valid));
  valid.pop_back();
  return valid;
}

std::string printable(std::string_view text) {
  if (is_plain_ascii(text)) return std::string(text);
  const std::string valid = valid_utf8(text);
  std::string safe;
  for (auto at = valid.begin(); at != valid.end();) {
    const auto start = at;
    const char32_t code = utf8::unchecked::next(at);
    if (!controls_the_terminal(code)) {
      safe.append(start, at);
    } else if (code == '\n' || code == '\t' || code == '\r') {
      safe += code == '\n' ? "\\n" : code == '\t' ? "\\t" : "\\r";
    } else {
      safe += fmt::format("\\u{:04x}", static_cast<std::uint32_t>(code));
    }
  }
  return safe;
}

std::string short_number(double value) { return std::isnan(value) ? "NaN" : fmt::format("{:.4g}", value); }

std::string grouped_digits(std::uint64_t count) {
  return count < 1000 ? std::to_string(count) : fmt::format("{},{:03}", grouped_digits(count / 1000), count % 1000);
}

std::string byte_size(std::uint64_t bytes) {
  constexpr std::array<std::string_view, 6> kUnits = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  if (bytes < 1024) return fmt::format("{} B", bytes);
  std::size_t unit = 0;
  double size = static_cast<double>(bytes) / 1024;
  for (; size >= 1024; size /= 1024) ++unit;
  return fmt::format("{:.1f} {}", size, kUnits[unit]);
}

void TextTable::add_row(std::vector<std::string> cells) {
  cells.resize(columns_.size());
  for (std::string& cell : cells) {
    if (!is_plain_ascii(cell)) cell = printable(cell);
  }
  rows_.push_back(std::move(cells));
}

std::string TextTable::render(std::size_t width) const {
  std::vector<std::string> titles;
  std::vector<std::size_t> widths;
  for (const Column& column : columns_) {
    titles.push_back(column.title);
    widths.push_back(std::max<std::size_t>(1, display_width(column.title)));
  }
  for (const auto& row : rows_) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], display_width(row[i]));
  }
  widths = fitted(columns_, widths, width);

  std::string text;
  text.reserve((rows_.size() + 1) * (std::min(total_width(widths), width) + kGap));
  const auto add_line = [&](const std::vector<std::string>& cells) {
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (widths[i] == 0) continue;
      const std::size_t whole = display_width(cells[i]);
      const std::string cut = whole > widths[i] ? shortened(cells[i], widths[i]) : "";
      const std::string& cell = cut.empty() ? cells[i] : cut;
      const std::size_t padding = widths[i] - std::min(widths[i], cut.empty() ? whole : display_width(cut));
      const bool pads_left = columns_[i].kind == Column::Kind::Number;
      text.append(pads_left ? padding : 0, ' ').append(cell).append((pads_left ? 0 : padding) + kGap, ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  };
  add_line(titles);
  for (const auto& row : rows_) add_line(row);
  return text;
}

}  // namespace weighbridge
