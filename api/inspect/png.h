#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>

namespace weighbridge {

using Colour = std::array<std::uint8_t, 3>;

// `pixels` are rows of `width` indices into `palette`.
std::string indexed_png(std::span<const std::uint8_t> pixels, std::size_t width, std::span<const Colour> palette);

}  // namespace weighbridge
