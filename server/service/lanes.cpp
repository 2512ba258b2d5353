#include "server/service/lanes.h"

namespace weighbridge {

constexpr std::uint64_t kSmallValues = std::uint64_t{1} << 24;  // Some milliseconds of statistics.
constexpr std::chrono::milliseconds kCancellationCheck{50};

class Lanes::Turn {
 public:
  Turn(Lanes& lanes, const Job& job, WhenFull when_full) : lanes_(lanes) {
    std::unique_lock lock(lanes.mutex_);
    if (when_full == WhenFull::Refuse &&
        lanes.running_ + lanes.queue_.size() >= lanes.max_running_ + lanes.max_queued_) {
      fail(Failure::Busy, "{} large jobs are running and {} are waiting (--max-queued-jobs): try again shortly",
           lanes.running_, lanes.queue_.size());
    }
    const auto place = lanes.queue_.insert(lanes.queue_.end(), &job);
    const auto is_next = [&] { return place == lanes.queue_.begin() && lanes.running_ < lanes.max_running_; };
    try {
      while (!lanes.changed_.wait_for(lock, kCancellationCheck, is_next)) job.stop_if_cancelled();
    } catch (...) {
      lanes.queue_.erase(place);
      throw;
    }
    lanes.queue_.erase(place);
    ++lanes.running_;
    lanes.changed_.notify_all();
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

  ~Turn() {
    const std::lock_guard lock(lanes_.mutex_);
    --lanes_.running_;
    lanes_.changed_.notify_all();
  }

 private:
  Lanes& lanes_;
};

Response Lanes::run(Job& job, WhenFull when_full, const std::function<Response()>& work) {
  try {
    job.set_budget(kSmallValues);
    return work();
  } catch (const Job::OverBudget&) {
    job.set_budget(UINT64_MAX);
  }
  const Turn turn(*this, job, when_full);
  return work();
}

Lanes::Load Lanes::load() const {
  const std::lock_guard lock(mutex_);
  return {running_, queue_.size()};
}

}  // namespace weighbridge
