#include "decoders/pytorch/pytorch.h"

#include <algorithm>
#include <map>
#include <utility>

#include "decoders/archive/archive.h"
#include "decoders/error.h"
#include "decoders/pytorch/exported.h"
#include "decoders/pytorch/sharing.h"
#include "decoders/pytorch/walk.h"

namespace weighbridge {
namespace {

using pytorch::Object;
using pytorch::Pickle;
using pytorch::read_pickle;
using pytorch::Records;
using pytorch::Storages;

constexpr std::string_view kLegacyMagic = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";
constexpr std::string_view kDataPickle = "data.pkl";
constexpr std::string_view kPackageMark = ".data/extern_modules";
constexpr std::size_t kMostPickles = 64;  // Of a package: each is given the whole allowance of a checkpoint.
constexpr std::size_t kLeastObjectsPerTensor = 6;
constexpr std::size_t kMostNotes = 64;
constexpr std::size_t kLongestNote = 1024;

bool is_legacy(Bytes content) {
  const std::string_view start = content.text().substr(0, 24);  // Protocol 4 puts a frame before the number.
  return start.starts_with('\x80') && start.find(kLegacyMagic) != std::string_view::npos;
}

std::string_view inside_top_folder(std::string_view name) {
  const std::size_t slash = name.find('/');
  return slash == std::string_view::npos ? "" : name.substr(slash + 1);
}

bool holds_tensors(std::string_view member) {
  const std::string_view record = inside_top_folder(member);
  return record == kDataPickle || record == kPackageMark || pytorch::is_export_list(record);
}

bool recognises(Bytes content) {
  bool has_tensors = false;
  bool has_records = false;  // Any folder may hold a data.pkl.
  const auto settles_it = [&, is_first = true](std::string_view name) mutable {
    const std::string_view record = inside_top_folder(name);
    // PyTorch starts inside its top folder. An npz does not, and may have very many members to go through.
    if (std::exchange(is_first, false) && record.empty() && name.ends_with(".npy")) return true;
    has_tensors = has_tensors || holds_tensors(name);
    has_records = has_records || record == "byteorder" || record == "version" || record == ".data/version";
    return has_tensors && has_records;
  };
  return is_legacy(content) || (zip_has(content, settles_it) && has_tensors);
}

// What a training checkpoint keeps beside its tensors, such as the epoch.
Value::Map top_level_notes(const Object& root) {
  Value::Map notes;
  for (std::size_t at = 0; at < root.entries.size() && notes.size() < kMostNotes; at += 2) {
    const Object& key = *root.entries[at];
    const Object& value = *root.entries[at + 1];
    if (key.kind != Object::Kind::Text || key.text.size() + value.text.size() > kLongestNote) continue;
    if (!member(notes, key.text).is_null()) continue;
    if (value.kind == Object::Kind::Bool) notes.emplace_back(key.text, value.integer != 0);
    if (value.kind == Object::Kind::Integer) notes.emplace_back(key.text, value.integer);
    if (value.kind == Object::Kind::Float) notes.emplace_back(key.text, value.real());
    if (value.kind == Object::Kind::Text) notes.emplace_back(key.text, value.text);
  }
  return notes;
}

Model model_of(const Pickle& pickle, const Storages& storages, std::string version, const Limits& limits) {
  Model model{.version = std::move(version), .metadata = top_level_notes(*pickle.root)};
  model.tensors.reserve(pickle.objects.size() / kLeastObjectsPerTensor);
  collect_tensors(pickle, storages, {}, limits, model);
  return model;
}

Model read_checkpoint(const Records& records, const Limits& limits) {
  const auto constants = records.find("constants.pkl");
  Model model = model_of(read_pickle(*records.find(kDataPickle), limits), records.storages("data/"),
                         constants ? "torchscript" : "zip", limits);
  if (constants) {  // Tracing and freezing move weights here.
    collect_tensors(read_pickle(*constants, limits), records.storages("constants/"), "constants", limits, model);
  }
  return model;
}

// Its pickles have names of the writer's choice, and are told from its sources by their first byte.
Model read_package(const Records& records, const Limits& limits) {
  std::vector<std::string_view> pickles = records.names();
  std::erase_if(pickles, [&](std::string_view name) {
    const std::string_view start = records.find(name)->text().substr(0, 2);
    return name.starts_with(".data/") || start < "\x80\x02" || start > "\x80\x05";
  });
  if (pickles.size() > kMostPickles) {
    fail(Failure::OverLimit, "the package has {} pickles, over the limit of {}", pickles.size(), kMostPickles);
  }
  Model model{.version = "package"};
  for (const std::string_view name : pickles) {
    collect_tensors(read_pickle(*records.find(name), limits), records.storages(".data/", ".storage"),
                    pickles.size() > 1 ? name : "", limits, model);
  }
  return model;
}

Model decode_zip(std::vector<Part> members, const Limits& limits) {
  const auto mark = std::ranges::find_if(members, holds_tensors, &Part::name);
  if (mark == members.end()) fail(Failure::Damaged, "the checkpoint has no {}", kDataPickle);
  const Records records(members, mark->name.substr(0, mark->name.find('/') + 1));
  if (records.find(kPackageMark)) return read_package(records, limits);
  return records.find(kDataPickle) ? read_checkpoint(records, limits) : read_exported(records, limits);
}

// Each storage is a count of elements and then their bytes, so only the pickle's ids tell where the next one starts.
std::map<std::string_view, Bytes> legacy_storages(const Pickle& pickle, const Object& keys, Bytes file,
                                                  std::uint64_t position) {
  std::map<std::string, const pytorch::Dtype*, std::less<>> dtypes;
  for (const Object* object : pickle.objects) {
    if (const auto id = storage_id(*object)) dtypes.emplace(id->key, pytorch::dtype_named(*id->storage_class));
  }
  std::map<std::string_view, Bytes> storages;
  for (const Object* key : keys.items) {
    const auto known = dtypes.find(key->text);
    const pytorch::Dtype* dtype = known != dtypes.end() ? known->second : nullptr;
    if (dtype == nullptr) break;  // Nothing after a storage of an unknown type can be found.
    const std::string what = fmt::format("the storage '{}'", key->text);
    const std::uint64_t size = checked_product(file.read<std::uint64_t>(position, what), dtype->element_bytes, what);
    storages[key->text] = file.slice(position + 8, size, what);
    position += 8 + size;
  }
  return storages;
}

Model decode_legacy(Bytes file, const Limits& limits) {
  std::uint64_t position = 0;
  const auto next = [&] {
    Pickle pickle = read_pickle(file.from(position, "the next pickle"), limits);
    position += pickle.size;
    return pickle;
  };
  // The magic number, the protocol and the writer's machine. Storages are little-endian whatever that was.
  for (int skipped = 0; skipped < 3; ++skipped) next();
  const Pickle pickle = next();
  const Pickle keys = next();
  const auto by_key = legacy_storages(pickle, *keys.root, file, position);

  Storages storages;
  storages.find = [&](std::string_view key) {
    const auto found = by_key.find(key);
    return found != by_key.end() ? std::optional(found->second) : std::nullopt;
  };
  storages.bytes = file.size();
  return model_of(pickle, storages, "legacy", limits);
}

Model decode(const DecodeContext& context) {
  Model model = is_legacy(context.main.bytes) ? decode_legacy(context.main.bytes, context.options.limits)
                                              : decode_members(context, decode_zip);
  model.format = "pytorch";
  pytorch::mark_partial_views(model.tensors);
  return model;
}

}  // namespace

const Format& pytorch_format() {
  static constexpr Format kFormat{"pytorch", recognises, decode};
  return kFormat;
}

}  // namespace weighbridge
