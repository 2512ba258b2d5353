#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>

namespace weighbridge {

// Of ASCII letters, whatever the locale.
inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  return lower;
}

// Whether any of `parts` occurs in `text`.
inline bool mentions(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return text.find(part) != text.npos; });
}

// "1 tensor", "1,024 tensors".
inline std::string counted(const std::string& digits, const std::string& noun) {
  return digits + ' ' + noun + (digits == "1" ? "" : "s");
}

}  // namespace weighbridge
