// The half of Store that removes things.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <set>

#include "server/store/store.h"
#include "server/system/log.h"

namespace weighbridge {
namespace {

constexpr std::int64_t kPinSeconds = 24 * 60 * 60;

bool is_process_name(std::string_view name) {
  return name.size() == 16 && name.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

bool holds(const std::optional<FileStamp>& pin, const std::optional<FileStamp>& blob) {
  return pin && blob && pin->age_seconds() < kPinSeconds;
}

// Other names are not ours to remove: the user may have chosen a folder that held files already.
std::vector<Digest> digests_in(const std::string& folder) {
  std::vector<Digest> digests;
  for (const std::string& name : names_in(folder)) {
    if (std::optional<Digest> digest = Digest::parse(name)) digests.push_back(std::move(*digest));
  }
  return digests;
}

}  // namespace

void Store::tidy() {
  std::vector<TemporaryPath> garbage;
  const File held = lock();
  apply_quota(std::nullopt);
  limit_pins(std::nullopt);
  garbage = take_garbage();
  remove_dead_processes();
}

void Store::remove_dead_processes() const {
  for (const std::string& name : names_in(folder_ + "/tmp")) {
    if (is_process_name(name) && !is_running(name)) remove_tree(process_folder(name));
  }
}

void Store::apply_quota(const std::optional<Digest>& spared) {
  if (quota_.max_bytes == 0 && quota_.max_age_seconds == 0) return;
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  std::set<Digest> counted;
  std::uint64_t bytes = 0;
  const auto count = [&](const Manifest& manifest) {
    for (const StoredFile& file : manifest.files) bytes += counted.insert(file.sha256).second ? file.bytes : 0;
  };
  if (const std::optional<Manifest> manifest = spared ? read_intact(*spared) : std::nullopt) count(*manifest);
  for (const auto& [id, manifest] : list()) {  // Newest first.
    if (!manifest || id == spared) continue;
    count(*manifest);
    const std::chrono::duration<double> age = now - std::chrono::milliseconds(manifest->stored_at);
    const bool too_old = quota_.max_age_seconds != 0 && age.count() > static_cast<double>(quota_.max_age_seconds);
    if (!too_old && (quota_.max_bytes == 0 || bytes <= quota_.max_bytes)) continue;
    std::remove(manifest_path(id).c_str());
    log_event(LogLevel::Info, too_old ? "model expired" : "model evicted", id.hex());
  }
  sync_path(models_folder());
}

// Blobs that wait for their model have a quota of their own: what may never become a model must not displace one.
void Store::limit_pins(const std::optional<Digest>& spared) {
  if (quota_.max_bytes == 0) return;
  std::set<Digest> in_models;
  for (const auto& [id, manifest] : list()) {
    if (!manifest) continue;
    for (const StoredFile& file : manifest->files) in_models.insert(file.sha256);
  }
  struct Waiting {
    std::int64_t since;
    Digest sha256;
    std::uint64_t bytes;
  };
  std::vector<Waiting> newest_first;
  for (const Digest& sha256 : digests_in(folder_ + "/pins")) {
    const std::optional<FileStamp> pin = stamp_of(pin_path(sha256));
    const std::optional<FileStamp> blob = stamp_of(blob_path(sha256));
    if (!holds(pin, blob) || in_models.contains(sha256)) continue;
    newest_first.push_back({sha256 == spared ? INT64_MAX : pin->modified_ns, sha256, blob->size});
  }
  std::ranges::stable_sort(newest_first, std::greater(), &Waiting::since);
  std::uint64_t bytes = 0;
  for (const Waiting& blob : newest_first) {
    if ((bytes += blob.bytes) <= quota_.max_bytes) continue;
    std::remove(pin_path(blob.sha256).c_str());
    log_event(LogLevel::Info, "blob evicted", blob.sha256.hex());
  }
}

// Moves it out of sight at once. It is freed when the result is dropped.
std::vector<TemporaryPath> Store::take_garbage() {
  std::vector<TemporaryPath> garbage;
  const auto discard = [&](const std::string& path) {
    // A full disk may refuse even a rename, and removing is how it gets room again.
    if (std::rename(path.c_str(), garbage.emplace_back(new_temporary()).path().c_str()) != 0) remove_tree(path);
  };
  std::set<Digest> models;
  std::set<Digest> needed;
  bool all_known = true;  // A damaged manifest could name any blob.
  for (const auto& [id, manifest] : list()) {
    models.insert(id);
    all_known = all_known && manifest;
    if (!manifest) continue;
    for (const StoredFile& file : manifest->files) needed.insert(file.sha256);
  }
  for (const Digest& pin : digests_in(folder_ + "/pins")) {
    if (holds(stamp_of(pin_path(pin)), stamp_of(blob_path(pin)))) {
      needed.insert(pin);
    } else {
      discard(pin_path(pin));
    }
  }
  for (const Digest& blob : digests_in(folder_ + "/blobs")) {
    if (all_known && !needed.contains(blob)) discard(blob_path(blob));
  }
  for (const Digest& id : digests_in(folder_ + "/cache")) {
    if (!models.contains(id) && !needed.contains(id)) discard(cache_folder(id));
  }
  return garbage;
}

}  // namespace weighbridge
