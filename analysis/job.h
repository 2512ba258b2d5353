#pragma once

#include <atomic>
#include <cstdint>

#include "decoders/error.h"

namespace weighbridge {

// Ties running work to whoever waits for it: they read its progress and may cancel it, from any thread.
class Job {
 public:
  // Thrown by a job that turns out too large for the lane of small ones. Nothing but its starter may catch it.
  struct OverBudget {};

  // Starts the counts afresh.
  void set_budget(std::uint64_t values) {
    budget_ = values;
    total_ = done_ = 0;
  }

  void cancel() { cancelled_ = true; }
  void stop_if_cancelled() const {
    if (cancelled_) fail(Failure::Cancelled, "the job was cancelled");
  }

  // In values read. The total grows as each pass is planned.
  void plan(std::uint64_t values) {
    if ((total_ += values) > budget_) throw OverBudget{};
  }
  void advance(std::uint64_t values) { done_ += values; }
  std::uint64_t total() const { return total_; }
  std::uint64_t done() const { return done_; }

 private:
  std::atomic<bool> cancelled_ = false;
  std::atomic<std::uint64_t> budget_ = UINT64_MAX;
  std::atomic<std::uint64_t> total_ = 0;
  std::atomic<std::uint64_t> done_ = 0;
};

}  // namespace weighbridge
