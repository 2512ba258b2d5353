#pragma once

#include <cstdint>

namespace weighbridge {

// Where a tie goes. XIR calls these STD_ROUND, DPU_ROUND and PY3_ROUND.
enum class RoundMode : std::uint8_t { AwayFromZero, Up, ToEven };

}  // namespace weighbridge
