#include "server/store/store.h"

#include <algorithm>
#include <cstdio>

#include <fcntl.h>

#include "api/text.h"
#include "decoders/error.h"

namespace weighbridge {
namespace {

constexpr std::string_view kFormatPrefix = "weighbridge store ";

std::string format_line() { return fmt::format("{}{}\n", kFormatPrefix, kStoreVersion); }

// Tidying removes what it does not know, so it must never run in a folder that is someone else's or a later version's.
void require_own_format(const std::string& folder) {
  const bool has_content = !names_in(folder + "/blobs").empty() || !names_in(folder + "/cache").empty();
  const std::optional<std::string> found = read_if_present(folder + "/format");
  if (found && *found != format_line()) {
    fail(Failure::BadRequest,
         "the data folder {} has the format \"{}\", and this program reads version {}: use a newer weighbridge, or "
         "another --data-dir",
         folder, found->substr(0, std::min<std::size_t>(found->find('\n'), 40)), kStoreVersion);
  }
  if (!found && has_content) {
    fail(Failure::BadRequest, "{} has files in blobs/ or cache/ and is not a store: use another --data-dir", folder);
  }
}

}  // namespace

Store::Store(std::string folder, Quota quota) : folder_(std::move(folder)), quota_(quota), process_(random_hex(8)) {
  require_own_format(folder_);
  for (const char* name : {"/blobs", "/models", "/pins", "/cache", "/tmp"}) make_folders(folder_ + name);
  {
    const File held = lock();
    remove_dead_processes();  // First: what they left may be what fills the disk.
    make_folders(own_folder_.emplace(process_folder(process_)).path());
    alive_.emplace(own_folder_->path() + "/alive", O_RDWR | O_CREAT).lock();
    if (!stamp_of(folder_ + "/format")) write_durably(folder_ + "/format", format_line());
  }
  tidy();
}

File Store::lock() const {
  File file(folder_ + "/lock", O_RDWR | O_CREAT);
  file.lock();
  return file;
}

std::string Store::process_folder(std::string_view process) const { return fmt::format("{}/tmp/{}", folder_, process); }

bool Store::is_running(std::string_view process) const {
  if (process == process_) return true;
  const std::optional<File> alive = File::open_if_present(process_folder(process) + "/alive", O_RDWR);
  return alive && !alive->try_lock();
}

TemporaryPath Store::new_temporary() {
  return TemporaryPath(fmt::format("{}/{}", own_folder_->path(), ++temporaries_));
}

void Store::write_durably(const std::string& path, std::string_view content, unsigned mode) {
  TemporaryPath temporary = new_temporary();
  const File file(temporary.path(), O_WRONLY | O_CREAT, mode);
  file.write(content);
  file.sync();
  temporary.rename_to(path);
  sync_path(path.substr(0, path.rfind('/')));
}

void Store::require_space(std::uint64_t bytes) const {
  const std::uint64_t free = free_bytes(folder_);
  if (free >= bytes && free - bytes >= quota_.min_free_bytes) return;
  fail(Failure::NoSpace,
       "the server's disk has {} free, and cannot take {} more while keeping {} (--min-free-bytes): delete models or "
       "give it more space",
       byte_size(free), byte_size(bytes), byte_size(quota_.min_free_bytes));
}

std::string Store::token() {
  const File held = lock();
  std::string token = read_if_present(token_path()).value_or("");
  token.erase(token.find_last_not_of(" \r\n") + 1);
  if (token.empty()) {
    token = random_hex(32);
    write_durably(token_path(), token + "\n", 0600);
  }
  return token;
}

std::optional<Manifest> Store::read_intact(const Digest& id) const {
  return read_manifest(read_if_present(manifest_path(id)).value_or(""), id);
}

std::optional<Store::Entry> Store::find(const Digest& id) const {
  if (std::optional<Manifest> manifest = read_intact(id)) return Entry{id, std::move(manifest)};
  const std::optional<FileStamp> damaged = stamp_of(manifest_path(id));
  if (!damaged) return std::nullopt;
  // A model of one file is named after that file, so only its name is lost.
  const std::optional<FileStamp> blob = stamp_of(blob_path(id));
  if (!blob) return Entry{id};
  Manifest recovered{.name = id.hex(), .stored_at = damaged->modified_ns / 1'000'000};
  recovered.files.push_back({id.hex(), id, blob->size});
  return Entry{id, std::move(recovered)};
}

std::vector<Store::Entry> Store::list() const {
  std::vector<Entry> entries;
  for (const std::string& name : names_in(models_folder())) {
    const std::optional<Digest> id = Digest::parse(name.substr(0, name.rfind(".json")));
    if (std::optional<Entry> entry = id ? find(*id) : std::nullopt) entries.push_back(std::move(*entry));
  }
  const auto time = [](const Entry& entry) { return entry.manifest ? entry.manifest->stored_at : 0; };
  std::sort(entries.begin(), entries.end(),
            [&](const Entry& a, const Entry& b) { return time(a) != time(b) ? time(a) > time(b) : a.id < b.id; });
  return entries;
}

void Store::refuse_over_quota(std::string_view what, std::uint64_t bytes) const {
  if (quota_.max_bytes == 0 || bytes <= quota_.max_bytes) return;
  fail(Failure::NoSpace, "{} has {}, and the whole store may hold {} (--max-store-bytes)", what, byte_size(bytes),
       byte_size(quota_.max_bytes));
}

bool Store::publish(const Manifest& manifest, std::vector<StagedBlob>& staged) {
  refuse_over_quota("the model", manifest.bytes());
  for (const StagedBlob& blob : staged) sync_path(blob.file.path());
  const Digest id = manifest.id();
  std::vector<TemporaryPath> garbage;  // Outlives the lock: freeing a large file takes a while.
  const File held = lock();
  try {
    const bool is_new = commit(id, manifest, staged);
    if (quota_.max_bytes != 0) {
      apply_quota(id);
      garbage = take_garbage();
    }
    return is_new;
  } catch (const Error&) {
    garbage = take_garbage();
    throw;
  }
}

bool Store::commit(const Digest& id, const Manifest& manifest, std::vector<StagedBlob>& staged) {
  // The copy that was just hashed replaces an older one, so uploading again repairs any damage.
  for (StagedBlob& blob : staged) blob.file.rename_to(blob_path(blob.sha256));
  for (const StoredFile& file : manifest.files) {
    if (!stamp_of(blob_path(file.sha256))) {
      fail(Failure::BadRequest, "the blob of \"{}\" was deleted meanwhile: upload it again", file.name);
    }
  }
  sync_path(folder_ + "/blobs");
  const bool is_new = !read_intact(id);
  if (is_new) {
    write_durably(manifest_path(id), write_manifest(manifest));
  } else {
    sync_path(models_folder());  // Its publisher may have died before doing so.
  }
  for (const StoredFile& file : manifest.files) std::remove(pin_path(file.sha256).c_str());
  return is_new;
}

bool Store::publish_blob(StagedBlob& blob) {
  refuse_over_quota("the blob", stamp_of(blob.file.path()).value_or(FileStamp{}).size);
  sync_path(blob.file.path());
  std::vector<TemporaryPath> garbage;
  const File held = lock();
  const bool is_new = !stamp_of(blob_path(blob.sha256));
  write_durably(pin_path(blob.sha256), "");
  blob.file.rename_to(blob_path(blob.sha256));
  sync_path(folder_ + "/blobs");
  if (quota_.max_bytes != 0) {
    limit_pins(blob.sha256);
    garbage = take_garbage();
  }
  return is_new;
}

bool Store::remove(const Digest& id) {
  std::vector<TemporaryPath> garbage;
  const File held = lock();
  if (std::remove(manifest_path(id).c_str()) != 0) {
    if (errno != ENOENT) fail_with_errno("remove", manifest_path(id));
    return false;
  }
  sync_path(models_folder());
  garbage = take_garbage();
  return true;
}

}  // namespace weighbridge
