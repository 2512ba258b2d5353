#pragma once

#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <string>

#include "api/operation.h"
#include "server/store/store.h"
#include "server/system/ticker.h"
#include "server/system/workers.h"

namespace weighbridge {

using Work = std::function<Response(Job&)>;

// Requests that go on without their client. A job's progress and result are files in its process's folder of the
// store, so any replica can answer about it, and a result of any size takes no memory.
class Jobs {
 public:
  Jobs(Store& store, std::size_t max_unfinished);

  ~Jobs();  // Waits for the jobs that store something. The others are cancelled: nobody could fetch their results.

  // Throws Failure::Busy when there are too many.
  void require_room();
  // Answers 202 with the job's URL.
  Response start(Work work, bool stores);
  // 202 with the progress, and later what the request itself would have answered.
  Response status(std::string_view id) const;
  // Stops the job, and forgets its result.
  void cancel(std::string_view id);

 private:
  struct Running;

  std::string folder_of(std::string_view id) const;
  void run(Running& running, const Work& work);
  void save(const std::string& folder, const Response& response);
  void tick();
  void remove_old_results();

  Store& store_;
  std::size_t max_unfinished_;
  std::recursive_mutex mutex_;
  std::list<std::shared_ptr<Running>> running_;
  std::list<std::pair<std::chrono::steady_clock::time_point, std::string>> finished_;  // When, and its folder.
  Ticker ticker_;
  Workers workers_;  // Last, so that the jobs end before what they use.
};

}  // namespace weighbridge
