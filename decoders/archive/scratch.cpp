#include "decoders/archive/scratch.h"

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include <fcntl.h>
#include <unistd.h>

#include "decoders/error.h"

namespace weighbridge {
namespace {

constexpr std::size_t kBufferBytes = 256 << 10;

std::string folder_of(const ReadOptions& options) {
  if (!options.scratch_folder.empty()) return options.scratch_folder;
  const char* chosen = std::getenv("TMPDIR");
  return chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
}

[[noreturn]] void cannot_write(const ReadOptions& options) {
  const int reason = errno;
  const bool full = reason == ENOSPC || reason == EDQUOT || reason == EFBIG;
  fail(full ? Failure::NoSpace : Failure::Internal, "cannot inflate into '{}': {}", folder_of(options),
       std::generic_category().message(reason));
}

int open_nameless(const ReadOptions& options) {
  std::string path = folder_of(options) + "/inflated-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) cannot_write(options);
  unlink(path.c_str());
  return descriptor;
}

}  // namespace

void Scratch::append(const Source& source, std::string_view what) {
  buffer_.resize(kBufferBytes);
  while (const std::size_t filled = source(buffer_)) {
    if (filled > options_.limits.inflated_bytes - size_) {
      fail(Failure::OverLimit, "'{}' inflates past the limit of {} bytes. Unpack it first, or raise the limit", what,
           options_.limits.inflated_bytes);
    }
    write({buffer_.data(), filled});
  }
}

void Scratch::write(std::string_view data) {
  if (!file_) file_.emplace(open_nameless(options_));
  while (!data.empty()) {
    const ssize_t written = ::write(file_->descriptor(), data.data(), data.size());
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) cannot_write(options_);
    data.remove_prefix(written);
    size_ += written;
  }
}

Part Scratch::map(std::string name) const {
  return file_ ? file_->map(folder_of(options_), std::move(name)) : Part{std::move(name), {}, nullptr};
}

Part aligned(const Part& part, std::size_t alignment, const ReadOptions& options) {
  if (reinterpret_cast<std::uintptr_t>(part.bytes.data()) % alignment == 0) return part;
  std::string_view rest = part.bytes.text();
  const auto source = [&](std::span<char> buffer) {
    const std::size_t filled = rest.copy(buffer.data(), buffer.size());
    rest.remove_prefix(filled);
    return filled;
  };
  Scratch scratch(options);
  scratch.append(source, part.name);
  return scratch.map(part.name);
}

}  // namespace weighbridge
