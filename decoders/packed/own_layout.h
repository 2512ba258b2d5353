#pragma once

#include <string_view>

namespace weighbridge::packed {

// In a safetensors file from /packed, this and a tensor's name make the key of its layout in __metadata__.
// docs/quantize.md describes the layout.
inline constexpr std::string_view kOwnLayoutPrefix = "weighbridge.packed:";
inline constexpr int kOwnLayoutVersion = 1;

}  // namespace weighbridge::packed
