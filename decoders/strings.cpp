#include "decoders/strings.h"

#include <boost/algorithm/string/trim.hpp>
#include <fmt/core.h>

namespace weighbridge {

std::string lower_case(std::string_view text) {
  std::string lower(text);
  // Not through a locale, which costs a call for each letter of each tensor's name.
  for (char& letter : lower) letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  return lower;
}

std::string_view trimmed(std::string_view text) {
  return boost::algorithm::trim_copy_if(text, [](char letter) { return letter == ' ' || letter == '\t'; });
}

std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

std::string counted(std::string_view digits, std::string_view noun) {
  return fmt::format("{} {}{}", digits, noun, digits == "1" ? "" : "s");
}

}  // namespace weighbridge
