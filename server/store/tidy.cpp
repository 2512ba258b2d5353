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

// What keeps blobs in the store: a model's manifest, or the pin of a blob that waits for its model.
struct Store::Claim {
  std::string path;
  Digest id;
  std::int64_t since;  // Milliseconds since 1970.
  std::vector<StoredFile> files;
  bool is_model;
};

std::vector<Store::Claim> Store::claims() const {
  std::vector<Claim> claims;
  for (const auto& [id, manifest] : list()) {
    if (manifest) claims.push_back({manifest_path(id), id, manifest->stored_at, manifest->files, true});
  }
  for (const Digest& id : digests_in(folder_ + "/pins")) {
    const std::optional<FileStamp> pin = stamp_of(pin_path(id));
    const std::optional<FileStamp> blob = stamp_of(blob_path(id));
    if (!holds(pin, blob)) continue;
    claims.push_back({pin_path(id), id, pin->modified_ns / 1'000'000, {{"", id, blob->size}}, false});
  }
  return claims;
}

void Store::tidy() {
  std::vector<TemporaryPath> garbage;
  const File held = lock();
  apply_quota();
  garbage = take_garbage();
  remove_dead_processes();
}

void Store::remove_dead_processes() const {
  for (const std::string& name : names_in(folder_ + "/tmp")) {
    if (is_process_name(name) && !is_running(name)) remove_tree(process_folder(name));
  }
}

void Store::apply_quota(const std::string& spared) {
  if (quota_.max_bytes == 0 && quota_.max_age_seconds == 0) return;
  std::vector<Claim> newest_first = claims();
  const auto rank = [&](const Claim& claim) { return std::pair(claim.path == spared, claim.since); };
  std::ranges::stable_sort(newest_first, std::greater(), rank);
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  std::set<Digest> counted;
  std::uint64_t bytes = 0;
  for (const Claim& claim : newest_first) {
    for (const StoredFile& file : claim.files) bytes += counted.insert(file.sha256).second ? file.bytes : 0;
    const std::chrono::duration<double> age = now - std::chrono::milliseconds(claim.since);
    const bool too_old =
        claim.is_model && quota_.max_age_seconds != 0 && age.count() > static_cast<double>(quota_.max_age_seconds);
    const bool fits = quota_.max_bytes == 0 || bytes <= quota_.max_bytes;
    if (claim.path == spared || (fits && !too_old)) continue;
    std::remove(claim.path.c_str());
    log_event(LogLevel::Info,
              too_old          ? "model expired"
              : claim.is_model ? "model evicted"
                               : "blob evicted",
              claim.id.hex());
  }
  sync_path(models_folder());
}

std::vector<TemporaryPath> Store::make_room_for(const std::string& published) {
  if (quota_.max_bytes == 0) return {};
  apply_quota(published);
  return take_garbage();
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
