#include "server/upload/incoming_file.h"

#include <fcntl.h>
#include <unistd.h>

#include "decoders/error.h"
#include "server/system/mapping.h"
#include "server/system/mapping_guard.h"

namespace weighbridge {

constexpr std::uint64_t kHashStep = 4 << 20;  // A smaller file is hashed by the thread that writes it.
constexpr std::uint64_t kMaxHashLag = 32 << 20;
constexpr std::uint64_t kFlushStep = 8 << 20;
constexpr std::uint64_t kRoomStep = 16 << 20;

IncomingFile::IncomingFile(Store& store)
    : store_(store), path_(store.new_temporary()), file_(path_.path(), O_RDWR | O_CREAT | O_EXCL) {}

void IncomingFile::append(std::string_view bytes) {
  if (size_ + bytes.size() > allowed_) make_room(bytes.size());
  file_.write(bytes);
  size_ += bytes.size();
  if (size_ - flushing_ >= kFlushStep) start_flush();
  hash(bytes);
}

// A step at a time, so that a client cannot take the disk by merely declaring a length.
void IncomingFile::make_room(std::uint64_t bytes) {
  store_.require_space(bytes);
  allowed_ = size_ + kRoomStep;
  // Only a hint, which spares the file system its accounting for each block. A small file goes without.
  if (hasher_) fallocate(file_.descriptor(), FALLOC_FL_KEEP_SIZE, static_cast<off_t>(size_), kRoomStep);
}

void IncomingFile::hash(std::string_view appended) {
  if (!hasher_) {
    hash_.add(Bytes(appended.substr(0, kHashStep - (size_ - appended.size()))));
    if (size_ <= kHashStep) return;
    hasher_.emplace(kHashStep, kHashStep, kMaxHashLag, [this](auto from, auto to) { hash_from_file(from, to); });
  }
  hasher_->advance(size_);
}

void IncomingFile::hash_from_file(std::uint64_t from, std::uint64_t to) {
  Mapping window(to - from);
  window.show(file_, from, to - from);
  MappingGuard guard;
  guard.watch({window.bytes()});
  hash_.add(window.bytes());
  if (!guard.intact()) fail(Failure::Internal, "the server's disk lost part of the upload: send it again");
}

// Only a hint: the fsync before publishing is what counts, and reports any failure.
void IncomingFile::start_flush() {
  sync_file_range(file_.descriptor(), static_cast<off_t>(flushing_), static_cast<off_t>(size_ - flushing_),
                  SYNC_FILE_RANGE_WRITE);
  flushing_ = size_;
}

StagedBlob IncomingFile::finish() {
  if (hasher_) {
    // Gives back the room that was not used.
    if (ftruncate(file_.descriptor(), static_cast<off_t>(size_)) != 0) fail_with_errno("finish", file_.path());
    start_flush();
    hasher_->finish();
  }
  return {hash_.finish(), std::move(path_)};
}

}  // namespace weighbridge
