#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "server/store/manifest.h"
#include "server/system/file.h"

namespace weighbridge {

// A file that has arrived in full and is not yet in the store.
struct StagedBlob {
  Digest sha256;
  TemporaryPath file;
};

// The data folder, as docs/store.md describes it. Any number of threads and processes may share one.
class Store {
 public:
  struct Quota {
    std::uint64_t min_free_bytes = 0;
    std::uint64_t max_bytes = 0;        // 0 is no limit.
    std::uint64_t max_age_seconds = 0;  // 0 is no limit.
  };
  struct Entry {
    Digest id;
    std::optional<Manifest> manifest;  // Empty when it is damaged beyond repair.
  };

  // Creates what is missing and removes what dead processes left. Refuses a newer format.
  Store(std::string folder, Quota quota);

  std::string blob_path(const Digest& sha256) const { return folder_ + "/blobs/" + sha256.hex(); }
  std::string manifest_path(const Digest& id) const { return models_folder() + "/" + id.hex() + ".json"; }
  std::string models_folder() const { return folder_ + "/models"; }
  std::string cache_folder(const Digest& id) const { return folder_ + "/cache/" + id.hex(); }
  std::string token_path() const { return folder_ + "/token"; }

  // Each process has a folder for unfinished files, which goes when it does.
  const std::string& process() const { return process_; }
  std::string process_folder(std::string_view process) const;
  bool is_running(std::string_view process) const;
  TemporaryPath new_temporary();

  // Throws Failure::NoSpace unless `bytes` more can be written.
  void require_space(std::uint64_t bytes) const;
  // The content of token_path, which is made on first use.
  std::string token();

  std::optional<Manifest> read_intact(const Digest& id) const;  // Empty when absent or damaged.
  std::optional<Entry> find(const Digest& id) const;
  std::vector<Entry> list() const;

  // Durable on return. Files that are not among `staged` must be in the store. False when the model was there already.
  bool publish(const Manifest& manifest, std::vector<StagedBlob>& staged);
  // Kept for a day, or until a model names it or newer blobs need its room. False when it was there already.
  bool publish_blob(StagedBlob& blob);
  // False when there is no such model.
  bool remove(const Digest& id);
  // Applies the quota, and removes what nothing needs.
  void tidy();

 private:
  File lock() const;
  std::string pin_path(const Digest& sha256) const { return folder_ + "/pins/" + sha256.hex(); }
  void write_durably(const std::string& path, std::string_view content, unsigned mode = 0666);
  void refuse_over_quota(std::string_view what, std::uint64_t bytes) const;
  // These need the lock.
  bool commit(const Digest& id, const Manifest& manifest, std::vector<StagedBlob>& staged);
  void remove_dead_processes() const;
  void apply_quota(const std::optional<Digest>& spared);
  void limit_pins(const std::optional<Digest>& spared);
  std::vector<TemporaryPath> take_garbage();

  std::string folder_;
  Quota quota_;
  std::string process_;
  std::optional<TemporaryPath> own_folder_;
  std::optional<File> alive_;
  std::atomic<std::uint64_t> temporaries_ = 0;
};

}  // namespace weighbridge
