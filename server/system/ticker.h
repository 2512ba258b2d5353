#pragma once

#include <chrono>
#include <functional>
#include <thread>

namespace weighbridge {

// Calls `tick` after each period, on a thread of its own, until destroyed. `tick` must not throw.
class Ticker {
 public:
  Ticker(std::chrono::milliseconds period, std::function<void()> tick);

 private:
  std::jthread thread_;
};

}  // namespace weighbridge
