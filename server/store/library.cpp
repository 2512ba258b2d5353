#include "server/store/library.h"

#include <algorithm>

#include "decoders/read_model.h"
#include "server/store/result_files.h"

namespace weighbridge {
namespace {

[[noreturn]] void fail_unknown(std::string_view id) {
  fail(Failure::NotFound, "no model has the id {}: GET /v1/models lists them", id.substr(0, 80));
}

}  // namespace

Library::Library(Store& store, const ServeOptions& options)
    : store_(store), options_(options), in_place_(options.files, read_options(options.read.choices)) {}

ReadOptions Library::read_options(Value::Map choices) const {
  return {options_.read.limits, std::move(choices), store_.process_folder(store_.process())};
}

std::pair<Digest, FileStamp> Library::find_stored(std::string_view id) {
  const std::optional<Digest> digest = Digest::parse(id);
  const std::optional<FileStamp> stamp = digest ? stamp_of(store_.manifest_path(*digest)) : std::nullopt;
  if (!stamp) fail_unknown(id);
  return {*digest, *stamp};
}

void Library::require(std::string_view id) {
  if (!in_place_.find(id)) find_stored(id);
}

std::shared_ptr<Library::Slot> Library::slot_of(const Digest& id) {
  std::shared_ptr<Slot> evicted;  // Outlives the lock: closing a model takes a while.
  const std::lock_guard lock(slots_mutex_);
  const auto found = std::find_if(slots_.begin(), slots_.end(), [&](const auto& slot) { return slot->id == id; });
  if (found != slots_.end()) {
    slots_.splice(slots_.begin(), slots_, found);
    return slots_.front();
  }
  if (slots_.size() >= options_.max_open_models) {
    evicted = std::move(slots_.back());
    slots_.pop_back();
  }
  return slots_.emplace_front(new Slot{id});
}

void Library::fill(Slot& slot, MappedModel model, std::optional<FileStamp> manifest) {
  slot.model = std::move(model);
  slot.manifest = manifest;
  std::list<std::shared_ptr<Slot>> evicted;
  const std::lock_guard lock(slots_mutex_);
  slot.files = slot.model.backing->sources().size();
  std::size_t files = 0;
  const auto is_over = [&](const auto& open) { return (files += open->files) > kMaxMappedFiles; };
  evicted.splice(evicted.end(), slots_, std::find_if(slots_.begin(), slots_.end(), is_over), slots_.end());
}

MappedModel Library::open(std::string_view id) {
  if (std::optional<MappedModel> local = in_place_.find(id)) return *local;
  const auto [digest, stamp] = find_stored(id);
  const std::shared_ptr<Slot> slot = slot_of(digest);
  const std::lock_guard lock(slot->mutex);
  if (slot->manifest != stamp || !slot->model.backing->is_current()) {
    fill(*slot, load(digest), stamp);
  }
  return slot->model;
}

std::shared_ptr<Backing> Library::map_files(const Manifest& manifest, const std::vector<std::string>& paths) const {
  std::vector<Part> parts;
  std::vector<Backing::Source> sources;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const StoredFile& file = manifest.files[i];
    const std::uint64_t found = parts.emplace_back(map_file(paths[i], file.name)).bytes.size();
    if (found != file.bytes) {
      fail(Failure::Damaged, "the stored copy of {} should have {} bytes and has {}: upload it again to repair it",
           file.name, file.bytes, found);
    }
    FileStamp stamp = stamp_of(paths[i]).value_or(FileStamp{});
    stamp.size = file.bytes;
    sources.push_back({file.name, store_.blob_path(file.sha256), stamp});
  }
  auto backing = std::make_shared<Backing>(Backing::Kind::Stored);
  backing->watch(Parts(std::move(parts)));
  backing->set_sources(std::move(sources));
  return backing;
}

std::shared_ptr<ResultCache> Library::results_of(const Digest& id,
                                                 const std::shared_ptr<const Backing>& backing) const {
  return result_files(store_, id, [backing] { return backing->is_sound(); });
}

MappedModel Library::load(const Digest& id) const {
  const std::optional<Store::Entry> entry = store_.find(id);
  if (!entry) fail_unknown(id.hex());
  if (!entry->manifest) {
    fail(Failure::Damaged,
         "the manifest of model {} is damaged. Its files are kept: upload it again to repair it, or delete it",
         id.hex());
  }
  const Manifest& manifest = *entry->manifest;
  std::vector<std::string> paths;
  for (const StoredFile& file : manifest.files) {
    if (stamp_of(paths.emplace_back(store_.blob_path(file.sha256)))) continue;
    if (!stamp_of(store_.manifest_path(id))) fail_unknown(id.hex());
    fail(Failure::Damaged, "the stored copy of {} is missing: upload it again to repair it", file.name);
  }
  const std::shared_ptr<const Backing> backing = map_files(manifest, paths);
  Model model;
  backing->guard([&] { model = read_model(backing->parts(), read_options(manifest.choices)); });
  backing->expect_long_reads();
  const OpenModel::Identity identity{id.hex(), manifest.name, manifest.bytes()};
  return {std::make_shared<const OpenModel>(std::move(model), identity, results_of(id, backing)), backing};
}

void Library::adopt(const Digest& id, MappedModel model) {
  const std::optional<FileStamp> stamp = stamp_of(store_.manifest_path(id));
  const std::shared_ptr<Slot> slot = slot_of(id);
  const std::lock_guard lock(slot->mutex);
  fill(*slot, std::move(model), stamp);
}

void Library::remove(std::string_view id) {
  if (const std::optional<MappedModel> local = in_place_.find(id)) {
    fail(Failure::Forbidden, "{} is served in place, and the server never deletes such a file",
         local->open->identity().name);
  }
  if (!store_.remove(find_stored(id).first)) fail_unknown(id);
  close_deleted();
}

void Library::close_deleted() {
  std::unique_lock lock(slots_mutex_);
  std::list<std::shared_ptr<Slot>> deleted = slots_;
  lock.unlock();
  deleted.remove_if([this](const auto& slot) { return stamp_of(store_.manifest_path(slot->id)).has_value(); });
  const std::lock_guard again(slots_mutex_);
  for (const std::shared_ptr<Slot>& slot : deleted) slots_.remove(slot);
}

}  // namespace weighbridge
