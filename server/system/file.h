#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weighbridge {

// Throws "cannot <action> <what>: <reason>", as Failure::NoSpace for a full disk or quota and else as Internal.
[[noreturn]] void fail_with_errno(std::string_view action, std::string_view what);

// An open file. Every call throws through fail_with_errno.
class File {
 public:
  File(std::string path, int flags, unsigned mode = 0666);
  static std::optional<File> open_if_present(std::string path, int flags);
  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  int descriptor() const { return descriptor_; }
  const std::string& path() const { return path_; }

  void write(std::string_view bytes) const;
  // The next `limit` bytes, or fewer at the end.
  std::string read(std::size_t limit = std::string::npos) const;
  void sync() const;
  // An exclusive lock among processes, threads and machines, held until the file is closed.
  void lock() const;
  bool try_lock() const;

 private:
  File() = default;

  int descriptor_ = -1;
  std::string path_;
};

// A path that is removed with this object, unless it has been renamed by then.
class TemporaryPath {
 public:
  explicit TemporaryPath(std::string path) : path_(std::move(path)) {}
  TemporaryPath(TemporaryPath&& other) noexcept;
  ~TemporaryPath();

  const std::string& path() const { return path_; }
  void rename_to(const std::string& destination);

 private:
  std::string path_;
};

// Changes when a file is replaced or written to.
struct FileStamp {
  std::uint64_t inode;
  std::uint64_t size;
  std::int64_t modified_ns;

  bool operator==(const FileStamp&) const = default;
  std::int64_t age_seconds() const;
};
std::optional<FileStamp> stamp_of(const std::string& path);  // Empty when there is no such file.

std::optional<std::string> read_if_present(const std::string& path);
void write_all(int descriptor, std::string_view bytes, std::string_view what);
void make_folders(const std::string& path);
std::vector<std::string> names_in(const std::string& folder);  // None when it is absent.
void remove_tree(const std::string& path);                     // As far as it can.
void sync_path(const std::string& path);                       // A file's content, or a folder's names.
std::uint64_t free_bytes(const std::string& path);

}  // namespace weighbridge
