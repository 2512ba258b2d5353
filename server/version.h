#pragma once

#include <string_view>

namespace weighbridge {

std::string_view version();

}  // namespace weighbridge
