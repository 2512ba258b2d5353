#include "server/system/workers.h"

#include <thread>

#include "decoders/error.h"

namespace weighbridge {

constexpr std::chrono::seconds kIdleTime{10};

Workers::~Workers() {
  std::unique_lock lock(mutex_);
  closing_ = true;
  task_added_.notify_all();
  thread_ended_.wait(lock, [this] { return threads_ == 0; });
}

void Workers::start(std::function<void()> task) {
  const std::lock_guard lock(mutex_);
  if (idle_ <= tasks_.size()) {
    try {
      std::thread([this] { work(); }).detach();
    } catch (const std::system_error& error) {
      fail(Failure::Busy, "the server cannot start a thread ({}); try again shortly", error.what());
    }
    ++threads_;
    ++idle_;
  }
  tasks_.push_back(std::move(task));
  task_added_.notify_one();
}

void Workers::work() {
  std::unique_lock lock(mutex_);
  while (task_added_.wait_for(lock, kIdleTime, [this] { return closing_ || !tasks_.empty(); }) && !tasks_.empty()) {
    std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    --idle_;
    lock.unlock();
    task();
    task = nullptr;
    lock.lock();
    ++idle_;
  }
  --idle_;
  --threads_;
  thread_ended_.notify_all();
}

}  // namespace weighbridge
