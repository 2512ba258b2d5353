#include "decoders/reading/mapping.h"

#include <cerrno>
#include <system_error>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "decoders/error.h"
#include "decoders/read_model.h"

namespace weighbridge {
namespace {

[[noreturn]] void cannot_read(const std::string& path) {
  const int reason = errno;
  fail(reason == ENOENT ? Failure::NotFound : Failure::BadRequest, "cannot read '{}': {}", path,
       std::generic_category().message(reason));
}

}  // namespace

OpenFile::~OpenFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

Part OpenFile::map(const std::string& path, std::string name) const {
  struct stat status {};
  if (descriptor_ < 0 || fstat(descriptor_, &status) != 0) cannot_read(path);
  if (!S_ISREG(status.st_mode)) {
    fail(Failure::BadRequest, "cannot read '{}': it is not a regular file; save its content to one first", path);
  }
  const auto size = static_cast<std::size_t>(status.st_size);
  if (size == 0) return {std::move(name), {}, nullptr};
  void* address = mmap(nullptr, size, PROT_READ, MAP_SHARED, descriptor_, 0);
  if (address == MAP_FAILED) cannot_read(path);
  return {std::move(name), Bytes(address, size),
          std::shared_ptr<void>(address, [size](void* at) { munmap(at, size); })};
}

Part map_file(const std::string& path, std::string name) {
  // Without O_NONBLOCK, opening a named pipe waits for a writer.
  return OpenFile(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)).map(path, std::move(name));
}

}  // namespace weighbridge
