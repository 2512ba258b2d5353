#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace weighbridge {

// Invalid sequences become U+FFFD.
std::string valid_utf8(std::string_view text);
// Safe on one line of a terminal or log: also escapes control characters and those that reorder text.
std::string printable(std::string_view text);

std::string short_number(double value);           // 4 significant digits.
std::string grouped_digits(std::uint64_t count);  // 1,234,567
std::string byte_size(std::uint64_t bytes);       // 1.2 MiB

// Aligned columns that fit a terminal. Cells may hold text from a model.
class TextTable {
 public:
  struct Column {
    enum class Kind : std::uint8_t {
      Name,    // Left-aligned, and shortened in the middle when the table is too wide.
      Text,    // Left-aligned.
      Number,  // Right-aligned.
    };
    std::string title;
    Kind kind;
    int expendable = 0;  // When shortening names is not enough, the column with the highest goes first; 0 stays.
  };

  explicit TextTable(std::vector<Column> columns) : columns_(std::move(columns)) {}

  void add_row(std::vector<std::string> cells);
  std::string render(std::size_t width) const;

 private:
  std::vector<Column> columns_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace weighbridge
