#include "server/service/response_cache.h"

#include <sys/inotify.h>
#include <unistd.h>

namespace weighbridge {

constexpr std::uint64_t kEntryOverhead = 1024;
constexpr std::uint64_t kMinEntries = 4;  // No one answer may push out all others.

ResponseCache::ResponseCache(std::uint64_t capacity_bytes, std::string models_folder)
    : capacity_(capacity_bytes),
      models_folder_(std::move(models_folder)),
      deletions_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)),
      folder_stamp_(stamp_of(models_folder_)) {
  inotify_add_watch(deletions_, models_folder_.c_str(), IN_DELETE | IN_MOVED_FROM | IN_MODIFY);
}

ResponseCache::~ResponseCache() { close(deletions_); }

ResponseCache::Found ResponseCache::find(std::string_view key) {
  for (char events[4096]; read(deletions_, events, sizeof(events)) > 0;) clear();
  const std::lock_guard lock(mutex_);
  const auto found = by_key_.find(key);
  if (found == by_key_.end()) return {nullptr, epoch_};
  entries_.splice(entries_.begin(), entries_, found->second);
  return {found->second->response, epoch_};
}

void ResponseCache::insert(std::string key, std::shared_ptr<const Response> response, std::uint64_t epoch) {
  const std::uint64_t bytes = key.size() + response->body.capacity() + kEntryOverhead;
  const std::lock_guard lock(mutex_);
  if (epoch != epoch_ || bytes > capacity_ / kMinEntries || by_key_.contains(key)) return;
  entries_.push_front({std::move(key), std::move(response), bytes});
  by_key_.emplace(entries_.front().key, entries_.begin());
  for (bytes_ += bytes; bytes_ > capacity_; entries_.pop_back()) {
    bytes_ -= entries_.back().bytes;
    by_key_.erase(entries_.back().key);
  }
}

void ResponseCache::clear() {
  const std::lock_guard lock(mutex_);
  by_key_.clear();
  entries_.clear();
  bytes_ = 0;
  ++epoch_;
}

void ResponseCache::notice_remote_changes() {
  const std::optional<FileStamp> stamp = stamp_of(models_folder_);
  // A second change in the same tick of the file system's clock would not show, so a fresh stamp is not trusted.
  const bool settled = stamp && std::abs(stamp->age_seconds()) > 1;
  if (stamp != folder_stamp_ || !settled) clear();
  folder_stamp_ = stamp;
}

}  // namespace weighbridge
