#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "api/operation.h"
#include "server/system/file.h"

namespace weighbridge {

// Finished answers about stored models, which never change but may be deleted. Any deletion empties the cache: one
// on this machine before the next look-up, through inotify, and one on another at the next `notice_remote_changes`.
class ResponseCache {
 public:
  struct Found {
    std::shared_ptr<const Response> response;
    std::uint64_t epoch;  // For `insert`, after a miss.
  };

  ResponseCache(std::uint64_t capacity_bytes, std::string models_folder);
  ~ResponseCache();

  // Touches no disk.
  Found find(std::string_view key);
  // Does nothing if a model was deleted since `epoch`: the answer may be about that one.
  void insert(std::string key, std::shared_ptr<const Response> response, std::uint64_t epoch);
  void clear();
  void notice_remote_changes();

 private:
  struct Entry {
    std::string key;
    std::shared_ptr<const Response> response;
    std::uint64_t bytes;
  };

  std::uint64_t capacity_;
  std::string models_folder_;
  int deletions_;  // An inotify descriptor; negative when the system has none to give.
  std::optional<FileStamp> folder_stamp_;
  std::mutex mutex_;
  std::list<Entry> entries_;  // The last used first.
  std::unordered_map<std::string_view, std::list<Entry>::iterator> by_key_;
  std::uint64_t bytes_ = 0;
  std::uint64_t epoch_ = 0;
};

}  // namespace weighbridge
