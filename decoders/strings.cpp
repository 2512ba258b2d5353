#include "decoders/strings.h"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>

namespace weighbridge {

std::string lower_case(std::string_view text) {
  std::string lower(text);
  boost::algorithm::to_lower(lower, std::locale::classic());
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

}  // namespace weighbridge
