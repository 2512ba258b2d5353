#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>

namespace weighbridge {

// Of ASCII letters.
std::string lower_case(std::string_view text);
// Without the spaces and tabs around it.
std::string_view trimmed(std::string_view text);
// Cuts from `text` what comes before the first `separator`, and the separator.
std::string_view take_until(std::string_view& text, char separator);

// Whether any of `parts` occurs in `text`.
inline bool mentions(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return text.find(part) != text.npos; });
}

// "1 tensor", "1,024 tensors".
std::string counted(std::string_view digits, std::string_view noun);

}  // namespace weighbridge
