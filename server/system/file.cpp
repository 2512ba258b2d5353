#include "server/system/file.h"

#include <algorithm>
#include <cerrno>
#include <ctime>
#include <filesystem>
#include <utility>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "decoders/error.h"

namespace weighbridge {
namespace {

// ESTALE is how a network file system says that another machine removed the file.
bool is_absent(int error) { return error == ENOENT || error == ENOTDIR || error == ESTALE; }

}  // namespace

void fail_with_errno(std::string_view action, std::string_view what) {
  const int error = errno;
  const bool full = error == ENOSPC || error == EDQUOT || error == EFBIG;
  fail(full ? Failure::NoSpace : Failure::Internal, "cannot {} {}: {}", action, what,
       std::generic_category().message(error));
}

File::File(std::string path, int flags, unsigned mode) : path_(std::move(path)) {
  descriptor_ = ::open(path_.c_str(), flags | O_CLOEXEC, mode);
  if (descriptor_ < 0) fail_with_errno("open", path_);
}

std::optional<File> File::open_if_present(std::string path, int flags) {
  File file;
  file.path_ = std::move(path);
  file.descriptor_ = ::open(file.path_.c_str(), flags | O_CLOEXEC);
  if (file.descriptor_ >= 0) return file;
  if (!is_absent(errno)) fail_with_errno("open", file.path_);
  return std::nullopt;
}

File::File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)), path_(std::move(other.path_)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(path_, other.path_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void File::write(std::string_view bytes) const { write_all(descriptor_, bytes, path_); }

std::string File::read(std::size_t limit) const {
  std::string content;
  while (content.size() < limit) {
    const std::size_t filled = content.size();
    content.resize(filled + std::min(limit - filled, std::clamp<std::size_t>(filled, 4096, 1 << 20)));
    const ssize_t count = ::read(descriptor_, content.data() + filled, content.size() - filled);
    if (count < 0 && errno != EINTR) fail_with_errno("read", path_);
    content.resize(filled + std::max<ssize_t>(count, 0));
    if (count == 0) break;
  }
  return content;
}

void File::sync() const {
  if (::fsync(descriptor_) != 0) fail_with_errno("flush", path_);
}

void File::lock() const {
  while (::flock(descriptor_, LOCK_EX) != 0) {
    if (errno != EINTR) fail_with_errno("lock", path_);
  }
}

bool File::try_lock() const { return ::flock(descriptor_, LOCK_EX | LOCK_NB) == 0; }

TemporaryPath::TemporaryPath(TemporaryPath&& other) noexcept : path_(std::exchange(other.path_, {})) {}

TemporaryPath::~TemporaryPath() {
  if (!path_.empty()) remove_tree(path_);
}

void TemporaryPath::rename_to(const std::string& destination) {
  if (::rename(path_.c_str(), destination.c_str()) != 0) fail_with_errno("create", destination);
  path_.clear();
}

std::int64_t FileStamp::age_seconds() const { return std::time(nullptr) - modified_ns / 1'000'000'000; }

std::optional<FileStamp> stamp_of(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) {
    if (!is_absent(errno)) fail_with_errno("examine", path);
    return std::nullopt;
  }
  return FileStamp{status.st_ino, static_cast<std::uint64_t>(status.st_size),
                   status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec};
}

std::optional<std::string> read_if_present(const std::string& path) {
  const std::optional<File> file = File::open_if_present(path, O_RDONLY);
  return file ? std::optional(file->read()) : std::nullopt;
}

void write_all(int descriptor, std::string_view bytes, std::string_view what) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) fail_with_errno("write", what);
    bytes.remove_prefix(std::max<ssize_t>(count, 0));
  }
}

void make_folders(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  errno = error.value();
  if (error) fail_with_errno("create the folder", path);
}

std::vector<std::string> names_in(const std::string& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  errno = error.value();
  if (error && !is_absent(errno)) fail_with_errno("list", folder);
  return names;
}

void remove_tree(const std::string& path) {
  // A rename into the folder that was already under way can land after its listing was read.
  constexpr int kAttempts = 4;
  std::error_code error;
  for (int attempt = 0; attempt == 0 || (error && attempt < kAttempts); ++attempt)
    std::filesystem::remove_all(path, error);
}

void sync_path(const std::string& path) { File(path, O_RDONLY).sync(); }

std::uint64_t free_bytes(const std::string& path) {
  struct statvfs status {};
  if (::statvfs(path.c_str(), &status) != 0) fail_with_errno("examine", path);
  return std::uint64_t{status.f_bavail} * status.f_frsize;
}

}  // namespace weighbridge
