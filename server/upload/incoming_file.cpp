#include "server/upload/incoming_file.h"

#include <fcntl.h>
#include <unistd.h>

#include "server/upload/window.h"

namespace weighbridge {

constexpr std::uint64_t kHashStep = 4 << 20;  // A smaller file has no stages, and is hashed by its writer.
constexpr std::uint64_t kMaxHashLag = 32 << 20;
constexpr std::uint64_t kFlushStep = 8 << 20;
constexpr std::uint64_t kRoomStep = 16 << 20;

IncomingFile::IncomingFile(Store& store, const Limits& limits, Fate fate)
    : store_(store),
      limits_(limits),
      fate_(fate),
      path_(store.new_temporary()),
      file_(path_.path(), O_RDWR | O_CREAT | O_EXCL) {}

void IncomingFile::append(std::string_view bytes) {
  if (size_ + bytes.size() > allowed_) make_room(bytes.size());
  file_.write(bytes);
  if (fate_ == Fate::Stored && size_ < kHashStep) hash_.add(Bytes(bytes.substr(0, kHashStep - size_)));
  size_ += bytes.size();
  if (size_ > kHashStep) advance_stages();
}

// A step at a time, so that a client cannot take the disk by merely declaring a length.
void IncomingFile::make_room(std::uint64_t bytes) {
  store_.require_space(bytes);
  allowed_ = size_ + kRoomStep;
  // Only a hint, which spares the file system its accounting for each block. A small file goes without.
  if (hasher_) fallocate(file_.descriptor(), FALLOC_FL_KEEP_SIZE, static_cast<off_t>(size_), kRoomStep);
}

void IncomingFile::start_stages() {
  analysis_.emplace(file_, limits_);
  if (fate_ == Fate::Discarded) return;
  hasher_.emplace(kHashStep, kHashStep, kMaxHashLag, [this](std::uint64_t from, std::uint64_t to) {
    read_window(file_, from, to, [this](Bytes window) { hash_.add(window); });
  });
}

void IncomingFile::advance_stages() {
  if (!analysis_) start_stages();
  if (hasher_) {
    if (size_ - flushing_ >= kFlushStep) start_flush();
    hasher_->advance(size_);
  }
  analysis_->advance(size_);
}

// Only a hint: the fsync before publishing is what counts, and reports any failure.
void IncomingFile::start_flush() {
  sync_file_range(file_.descriptor(), static_cast<off_t>(flushing_), static_cast<off_t>(size_ - flushing_),
                  SYNC_FILE_RANGE_WRITE);
  flushing_ = size_;
}

ArrivedFile IncomingFile::finish() {
  if (hasher_) {
    // Gives back the room that was not used.
    if (ftruncate(file_.descriptor(), static_cast<off_t>(size_)) != 0) fail_with_errno("finish", file_.path());
    start_flush();
  }
  MeasuredTensors measured = analysis_ ? analysis_->finish() : MeasuredTensors();
  if (hasher_) hasher_->finish();
  return {{hash_.finish(), std::move(path_)}, std::move(measured)};
}

}  // namespace weighbridge
