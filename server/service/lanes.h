#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <list>
#include <mutex>

#include "api/operation.h"

namespace weighbridge {

// Keeps small requests fast while large ones run. Work starts at once on its caller's thread, which has a oneTBB
// arena to itself. Only work that turns out to be large stops, waits for its turn in a bounded queue and starts again.
class Lanes {
 public:
  enum class WhenFull : std::uint8_t {
    Refuse,  // With Failure::Busy.
    Wait,    // For work that was admitted earlier, such as an upload that has arrived.
  };
  struct Load {
    std::size_t running;
    std::size_t queued;
  };

  Lanes(std::size_t max_running, std::size_t max_queued) : max_running_(max_running), max_queued_(max_queued) {}

  Response run(Job& job, WhenFull when_full, const std::function<Response()>& work);
  Load load() const;

 private:
  class Turn;

  std::size_t max_running_;
  std::size_t max_queued_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::list<const Job*> queue_;
  std::size_t running_ = 0;
};

}  // namespace weighbridge
