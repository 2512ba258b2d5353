#pragma once

#include <cstdint>

#include "decoders/error.h"

namespace weighbridge {

// The work that the rules of one request may cause.
class StepBudget {
 public:
  void spend(std::uint64_t steps = 1) {
    spent_ += steps;
    if (spent_ > kMaxSteps) {
      fail(Failure::OverLimit, "the rules take more than {} matching steps; use fewer or simpler ones", kMaxSteps);
    }
  }
  void spend_on_text(std::uint64_t bytes) { spend(bytes / kBytesPerStep); }

 private:
  static constexpr std::uint64_t kMaxSteps = 10'000'000;
  static constexpr std::uint64_t kBytesPerStep = 16;

  std::uint64_t spent_ = 0;
};

}  // namespace weighbridge
