#pragma once

#include <optional>
#include <string_view>

#include "server/store/store.h"
#include "server/upload/early_analysis.h"
#include "server/upload/follower.h"

namespace weighbridge {

// A file that is only looked at is neither hashed nor flushed, so its digest means nothing.
enum class Fate : std::uint8_t { Stored, Discarded };

struct ArrivedFile {
  StagedBlob blob;
  MeasuredTensors measured;
};

// One file on its way into the store. While the caller receives and writes, three stages trail it through the page
// cache: hashing, analysis and the disk's flush. So little of any is left after the last byte.
class IncomingFile {
 public:
  IncomingFile(Store& store, const Limits& limits, Fate fate);

  std::uint64_t size() const { return size_; }

  void append(std::string_view bytes);
  ArrivedFile finish();

 private:
  void make_room(std::uint64_t bytes);
  void start_stages();
  void advance_stages();
  void start_flush();

  Store& store_;
  const Limits& limits_;
  Fate fate_;
  TemporaryPath path_;
  File file_;
  std::uint64_t size_ = 0;
  std::uint64_t allowed_ = 0;  // The disk had room for this size.
  std::uint64_t flushing_ = 0;
  Sha256 hash_;
  std::optional<Follower> hasher_;
  std::optional<EarlyAnalysis> analysis_;
};

}  // namespace weighbridge
