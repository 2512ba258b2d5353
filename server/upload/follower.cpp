#include "server/upload/follower.h"

namespace weighbridge {

Follower::Follower(std::uint64_t start, std::uint64_t step_bytes, std::uint64_t max_lag, Step step)
    : step_bytes_(step_bytes),
      max_lag_(max_lag),
      step_(std::move(step)),
      done_(start),
      arrived_(start),
      thread_([this] { follow(); }) {}

Follower::~Follower() {
  {
    const std::lock_guard lock(mutex_);
    abandoned_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void Follower::advance(std::uint64_t arrived) {
  std::unique_lock lock(mutex_);
  arrived_ = arrived;
  if (arrived_ - done_ >= step_bytes_) changed_.notify_all();
  changed_.wait(lock, [this] { return error_ || arrived_ - done_ <= max_lag_; });
  if (error_) std::rethrow_exception(error_);
}

void Follower::finish() {
  std::unique_lock lock(mutex_);
  complete_ = true;
  changed_.notify_all();
  changed_.wait(lock, [this] { return error_ || done_ == arrived_; });
  if (error_) std::rethrow_exception(error_);
}

void Follower::follow() {
  std::unique_lock lock(mutex_);
  while (!error_) {
    changed_.wait(lock, [this] { return abandoned_ || complete_ || arrived_ - done_ >= step_bytes_; });
    if (abandoned_ || done_ == arrived_) return;
    const std::uint64_t from = done_;
    const std::uint64_t to = std::min(arrived_, from + step_bytes_);
    std::exception_ptr thrown;
    lock.unlock();
    try {
      step_(from, to);
    } catch (...) {
      thrown = std::current_exception();
    }
    lock.lock();
    error_ = thrown;
    done_ = to;
    changed_.notify_all();
  }
}

}  // namespace weighbridge
