#pragma once

#include <string>
#include <string_view>

namespace weighbridge {

std::string_view version();

// The linker's id of this very binary, in hex. Results that another build computed are never reused.
const std::string& build_id();

}  // namespace weighbridge
