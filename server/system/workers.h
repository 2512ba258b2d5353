#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

namespace weighbridge {

// Threads for work that blocks. A task never waits for another: a thread is started when none is idle, and ends
// after a while without work. Callers bound how many tasks there are.
class Workers {
 public:
  Workers() = default;
  ~Workers();  // Waits for every task.

  // `task` must not throw. Throws Failure::Busy when the system has no thread to give.
  void start(std::function<void()> task);

 private:
  void work();

  std::mutex mutex_;
  std::condition_variable task_added_;
  std::condition_variable thread_ended_;
  std::deque<std::function<void()>> tasks_;
  std::size_t threads_ = 0;
  std::size_t idle_ = 0;
  bool closing_ = false;
};

}  // namespace weighbridge
