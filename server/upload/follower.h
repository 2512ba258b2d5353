#pragma once

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

namespace weighbridge {

// A stage of an upload that trails the writer through the growing file, on a thread of its own. The page cache is
// the buffer between them, so nothing is copied, and the writer waits when it is `max_lag` ahead.
class Follower {
 public:
  using Step = std::function<void(std::uint64_t from, std::uint64_t to)>;

  // `step` is called for consecutive ranges from `start` on, each of `step_bytes` but for the last.
  Follower(std::uint64_t start, std::uint64_t step_bytes, std::uint64_t max_lag, Step step);
  ~Follower();  // Abandons what is left.

  // These throw what `step` threw.
  void advance(std::uint64_t arrived);
  void finish();

 private:
  void follow();

  std::uint64_t step_bytes_;
  std::uint64_t max_lag_;
  Step step_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::uint64_t done_;
  std::uint64_t arrived_;
  bool complete_ = false;
  bool abandoned_ = false;
  std::exception_ptr error_;
  std::thread thread_;
};

}  // namespace weighbridge
