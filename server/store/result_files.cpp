#include "server/store/result_files.h"

#include <fcntl.h>

#include "server/system/log.h"
#include "server/version.h"

namespace weighbridge {
namespace {

constexpr std::size_t kChecksumBytes = 64;
constexpr std::string_view kMeasuredKey = "stored-tensors";

class ResultFiles final : public ResultCache {
 public:
  ResultFiles(Store& store, Digest id, std::function<bool()> is_sound)
      : store_(store), id_(std::move(id)), is_sound_(std::move(is_sound)) {}

  std::optional<std::string> load(std::string_view key) override {
    try {
      const std::optional<File> file = File::open_if_present(path_of(key), O_RDONLY);
      if (!file) return std::nullopt;
      const std::string expected = file->read(kChecksumBytes);
      std::string bytes = file->read();
      if (checksum(key, bytes) == expected) return bytes;
      log_event(LogLevel::Debug, "cached result is damaged or from another build", file->path());
    } catch (const std::exception& error) {
      log_event(LogLevel::Warning, "cached result not read", error.what());
    }
    return std::nullopt;
  }

  void save(std::string_view key, std::string_view bytes) override {
    try {
      if (!is_sound_()) return;
      store_.require_space(bytes.size());
      TemporaryPath temporary = store_.new_temporary();
      const File file(temporary.path(), O_WRONLY | O_CREAT);
      file.write(checksum(key, bytes));
      file.write(bytes);
      make_folders(store_.cache_folder(id_));
      temporary.rename_to(path_of(key));
    } catch (const std::exception& error) {
      log_event(LogLevel::Warning, "result not cached", error.what());
    }
  }

 private:
  std::string path_of(std::string_view key) const { return fmt::format("{}/{}", store_.cache_folder(id_), key); }

  // With the build in the checksum and not in the name, a new build replaces old results and leaves none behind.
  std::string checksum(std::string_view key, std::string_view bytes) const {
    Sha256 hash;
    hash.add(Bytes(fmt::format("{} {} {}\n", build_id(), id_.hex(), key)));
    hash.add(Bytes(bytes));
    return hash.finish().hex();
  }

  Store& store_;
  Digest id_;
  std::function<bool()> is_sound_;
};

}  // namespace

std::shared_ptr<ResultCache> result_files(Store& store, const Digest& id, std::function<bool()> is_sound) {
  return std::make_shared<ResultFiles>(store, id, std::move(is_sound));
}

void save_measured(Store& store, const Digest& blob, const MeasuredTensors& measured) {
  if (!measured.empty()) ResultFiles(store, blob, [] { return true; }).save_records(kMeasuredKey, measured);
}

MeasuredTensors load_measured(Store& store, const Digest& blob) {
  return ResultFiles(store, blob, nullptr).load_records<MeasuredTensor>(kMeasuredKey);
}

}  // namespace weighbridge
