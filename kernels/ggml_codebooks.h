#pragma once

#include <array>
#include <cstdint>

namespace weighbridge {

// Byte j of a row is its element j.
extern const std::array<std::uint64_t, 256> kIq2xxsRows;
extern const std::array<std::uint64_t, 512> kIq2xsRows;
extern const std::array<std::uint64_t, 1024> kIq2sRows;
extern const std::array<std::uint32_t, 256> kIq3xxsRows;
extern const std::array<std::uint32_t, 512> kIq3sRows;
extern const std::array<std::uint64_t, 2048> kIq1sRows;  // Each element plus one.

}  // namespace weighbridge
