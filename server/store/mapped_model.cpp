#include "server/store/mapped_model.h"

#include <algorithm>
#include <exception>
#include <span>

#include <sys/mman.h>

#include "decoders/read_model.h"
#include "server/system/digest.h"

namespace weighbridge {
namespace {

Digest id_in_place(const std::vector<Backing::Source>& sources, const Value::Map& choices) {
  std::string description = "in place " + to_text(choices);
  for (const auto& [name, path, stamp] : sources) {
    description += fmt::format("\n{} {} {} {} {}", path.size(), path, stamp.inode, stamp.size, stamp.modified_ns);
  }
  // Hashed twice, with a prefix: an upload could hold either text, but neither is a model.
  return sha256("in place " + sha256(description).hex());
}

void guard_all(std::span<const MappedModel> models, const std::function<void()>& work) {
  if (models.empty()) return work();
  models.front().backing->guard([&] { guard_all(models.subspan(1), work); });
}

}  // namespace

void Backing::watch(Parts parts) {
  parts_ = std::move(parts);
  std::vector<Bytes> mappings;
  for (const Part& part : parts_.all()) mappings.push_back(part.bytes);
  mappings_.watch(std::move(mappings));
}

void Backing::expect_long_reads() const {
  for (const Part& part : parts_.all())
    madvise(const_cast<std::byte*>(part.bytes.data()), part.bytes.size(), MADV_HUGEPAGE);
}

// A file that shrinks within its last page raises no fault, so the stamps are needed too.
bool Backing::is_sound() const {
  if (kind_ == Kind::Local) return is_current();
  const auto was_resized = [](const Source& source) {
    const std::optional<FileStamp> now = stamp_of(source.path);
    return now && now->inode == source.stamp.inode && now->size != source.stamp.size;
  };
  return mappings_.intact() && std::none_of(sources_.begin(), sources_.end(), was_resized);
}

bool Backing::is_current() const {
  const auto is_unchanged = [](const Source& source) { return stamp_of(source.path) == source.stamp; };
  return mappings_.intact() && std::all_of(sources_.begin(), sources_.end(), is_unchanged);
}

void Backing::guard(const std::function<void()>& work) const {
  std::exception_ptr thrown;
  try {
    work();
  } catch (...) {
    thrown = std::current_exception();
  }
  if (!is_sound()) {
    const std::string file = sources_.size() == 1 ? sources_.front().name : "a file of the model";
    if (kind_ == Kind::Local) {
      fail(Failure::Cancelled, "{} changed or shrank while it was being read: try again once it is complete", file);
    }
    fail(Failure::Damaged, "the stored copy of {} shrank or was lost while it was being read: upload it again", file);
  }
  if (thrown) std::rethrow_exception(thrown);
}

MappedModel open_local_model(const std::string& path, const ReadOptions& options, bool identified) {
  const auto backing = std::make_shared<Backing>(Backing::Kind::Local);
  const std::optional<FileStamp> before = stamp_of(path);
  LocalModel local;
  OpenModel::Identity identity;
  backing->guard([&] {
    local = read_local_model(path, options);
    std::vector<Backing::Source> sources;
    for (std::size_t i = 0; i < local.paths.size(); ++i) {
      const Part& part = local.parts.all()[i];
      FileStamp stamp = (local.paths[i] == path ? before : stamp_of(local.paths[i])).value_or(FileStamp{});
      stamp.size = part.bytes.size();  // As it was mapped.
      sources.push_back({part.name, local.paths[i], stamp});
      identity.bytes += stamp.size;
    }
    backing->watch(std::move(local.parts));
    backing->set_sources(std::move(sources));
  });
  backing->expect_long_reads();
  identity.name = local.name;
  if (identified) identity.id = id_in_place(backing->sources(), options.choices).hex();
  return {std::make_shared<const OpenModel>(std::move(local.model), std::move(identity)), backing};
}

Response guarded_response(const std::vector<MappedModel>& models, const std::function<Response()>& compute) {
  Response response;
  guard_all(models, [&] { response = compute(); });
  if (response.more) {
    response.more = [models, more = std::move(response.more)] {
      std::string bytes;
      guard_all(models, [&] { bytes = more(); });
      return bytes;
    };
  }
  return response;
}

}  // namespace weighbridge
