#include "server/system/ticker.h"

#include <condition_variable>
#include <mutex>

namespace weighbridge {

Ticker::Ticker(std::chrono::milliseconds period, std::function<void()> tick)
    : thread_([period, tick = std::move(tick)](const std::stop_token& stop) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any sleep;
        while (!sleep.wait_for(lock, stop, period, [&] { return stop.stop_requested(); })) tick();
      }) {}

}  // namespace weighbridge
