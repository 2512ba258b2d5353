#pragma once

#include <string>
#include <string_view>

namespace weighbridge {

// Of ASCII letters.
std::string lower_case(std::string_view text);
// Without the spaces and tabs around it.
std::string_view trimmed(std::string_view text);
// Cuts from `text` what comes before the first `separator`, and the separator.
std::string_view take_until(std::string_view& text, char separator);

}  // namespace weighbridge
