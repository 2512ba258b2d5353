#pragma once

#include <optional>
#include <string_view>

#include "server/store/store.h"
#include "server/upload/follower.h"

namespace weighbridge {

// One file on its way into the store. While the caller receives and writes, another thread hashes and the disk
// flushes, so little of either is left after the last byte.
class IncomingFile {
 public:
  explicit IncomingFile(Store& store);

  const File& file() const { return file_; }
  std::uint64_t size() const { return size_; }

  void append(std::string_view bytes);
  StagedBlob finish();

 private:
  void make_room(std::uint64_t bytes);
  void hash(std::string_view appended);
  void hash_from_file(std::uint64_t from, std::uint64_t to);
  void start_flush();

  Store& store_;
  TemporaryPath path_;
  File file_;
  std::uint64_t size_ = 0;
  std::uint64_t allowed_ = 0;  // The disk had room for this size.
  std::uint64_t flushing_ = 0;
  Sha256 hash_;
  std::optional<Follower> hasher_;
};

}  // namespace weighbridge
