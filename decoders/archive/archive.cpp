#include "decoders/archive/archive.h"

#include <algorithm>
#include <clocale>
#include <deque>

#include <archive.h>
#include <archive_entry.h>

#include "decoders/archive/gzip.h"
#include "decoders/archive/scratch.h"
#include "decoders/error.h"
#include "decoders/name_map.h"

namespace weighbridge {
namespace {

using namespace std::string_view_literals;

struct Kind {
  std::string_view name;
  std::size_t offset;
  std::string_view magic;
  int (*support)(archive*);  // Null for gzip.
  bool is_stream = false;
};

constexpr Kind kKinds[] = {
    {"tar", 257, "ustar\0"sv, archive_read_support_format_tar},
    {"tar", 257, "ustar  \0"sv, archive_read_support_format_tar},
    {"zip", 0, "PK\3\4", archive_read_support_format_zip_seekable},
    {"zip", 0, "PK\5\6", archive_read_support_format_zip},  // With no members.
    {"gzip", 0, "\x1f\x8b\x08", nullptr, true},
    {"bzip2", 0, "BZh", archive_read_support_filter_bzip2, true},
    {"xz", 0, "\3757zXZ", archive_read_support_filter_xz, true},
    {"zstd", 0, "\x28\xb5\x2f\xfd", archive_read_support_filter_zstd, true},
    {"zstd", 0, "\x50\x2a\x4d\x18", archive_read_support_filter_zstd, true},  // As pzstd starts it.
};

const Kind* kind_of(Bytes content) {
  const Kind* kind = std::ranges::find_if(kKinds, [&](const Kind& candidate) {
    return content.size() > candidate.offset && content.text().substr(candidate.offset).starts_with(candidate.magic);
  });
  return kind == std::end(kKinds) ? nullptr : kind;
}

// The last zip's directory counts from that zip's own start. libarchive would match it to the members of the first.
bool is_several_zips(Bytes content) {
  constexpr std::uint64_t kEndRecord = 22;
  constexpr std::uint64_t kZip64Records = 76;
  const Bytes end = content.from(content.size() - std::min(content.size(), kEndRecord), "a zip's end");
  if (end.size() < kEndRecord || !end.text().starts_with("PK\5\6")) return false;
  const std::uint64_t size = end.read<std::uint32_t>(12, "the size of a zip's directory");
  const std::uint64_t offset = end.read<std::uint32_t>(16, "the offset of a zip's directory");
  return std::max(size, offset) != UINT32_MAX && offset + size + kZip64Records + kEndRecord < content.size();
}

// libarchive converts names to the thread's locale, and drops those that "C" cannot spell.
class Utf8Locale {
 public:
  Utf8Locale() {
    static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    previous_ = uselocale(utf8);
  }
  Utf8Locale(const Utf8Locale&) = delete;
  ~Utf8Locale() { uselocale(previous_); }

 private:
  locale_t previous_;
};

class Reader {
 public:
  Reader(const Part& file, const Kind& kind) : file_(file), kind_(kind) {
    if (!archive_) throw std::bad_alloc();
    kind.support(archive_.get());
    if (kind.is_stream) archive_read_support_format_raw(archive_.get());
    if (archive_read_open_memory(archive_.get(), file.bytes.data(), file.bytes.size()) != ARCHIVE_OK) {
      refuse(kind.name == "zip" ? "the directory at its end is missing" : nullptr);
    }
    if (kind.is_stream && archive_filter_code(archive_.get(), 0) == ARCHIVE_FILTER_NONE)
      refuse("its header is not whole");
    if (kind.name == "zip" && is_several_zips(file.bytes)) {
      fail(Failure::UnknownFormat,
           "'{}' is several zip files, one after another. If torch.distributed.checkpoint wrote it, convert its folder "
           "with `python -m torch.distributed.checkpoint.format_utils dcp_to_torch FOLDER FILE`",
           file.name);
    }
  }

  // Moves to the next regular file; false at the end.
  bool next() {
    do {
      const int status = archive_read_next_header(archive_.get(), &entry_);
      if (status == ARCHIVE_EOF) return false;
      if (status < ARCHIVE_WARN || archive_entry_pathname(entry_) == nullptr) refuse();
    } while (archive_entry_filetype(entry_) != AE_IFREG || archive_entry_hardlink(entry_) != nullptr);
    // Members that share their bytes would let a small archive cost the square of its size.
    if (position() < reached_) refuse("its members overlap");
    return true;
  }

  std::string name() const {
    std::string_view path = archive_entry_pathname(entry_);
    while (path.starts_with("./") || path.starts_with('/')) path.remove_prefix(1);
    return std::string(path);
  }

  // The member where it lies, if it is stored as it is. Reading it through libarchive would touch every byte.
  std::optional<Bytes> in_place() {
    if (archive_entry_is_encrypted(entry_) != 0) {
      fail(Failure::Damaged, "'{}' in '{}' is encrypted. Unpack the archive first", name(), file_.name);
    }
    const bool plain = kind_.name == "tar"
                           ? archive_entry_sparse_count(entry_) == 0
                           : std::string_view(archive_format_name(archive_.get())).ends_with("(uncompressed)");
    if (!plain) return std::nullopt;
    const auto size = static_cast<std::uint64_t>(archive_entry_size(entry_));
    if (!file_.bytes.holds(position(), size)) refuse(fmt::format("'{}' runs past its end", name()).c_str());
    reached_ = position() + size;
    return file_.bytes.slice(position(), size, file_.name);
  }

  void inflate_into(Scratch& scratch) {
    const auto source = [&](std::span<char> buffer) {
      const la_ssize_t filled = archive_read_data(archive_.get(), buffer.data(), buffer.size());
      if (filled < 0) refuse();
      return static_cast<std::size_t>(filled);
    };
    scratch.append(source, file_.name);
    reached_ = position();
  }

 private:
  std::uint64_t position() const { return archive_filter_bytes(archive_.get(), 0); }

  [[noreturn]] void refuse(const char* reason = nullptr) const {
    if (reason == nullptr) reason = archive_error_string(archive_.get());
    fail(Failure::Damaged, "'{}' is a {} file of {} bytes that is cut short or damaged ({}); download or copy it again",
         file_.name, kind_.name, file_.bytes.size(), reason != nullptr ? reason : "it cannot be read");
  }

  const Part& file_;
  const Kind& kind_;
  Utf8Locale locale_;
  std::unique_ptr<archive, int (*)(archive*)> archive_{archive_read_new(), archive_read_free};
  archive_entry* entry_ = nullptr;
  std::uint64_t reached_ = 0;  // The end of the last member that was read.
};

Unpacked unpack_stream(const Part& file, const Kind& kind, const ReadOptions& options) {
  Scratch scratch(options);
  if (kind.support == nullptr) {
    inflate_gzip(file, scratch);
  } else if (Reader reader(file, kind); reader.next()) {
    reader.inflate_into(scratch);
  }
  return {{scratch.map(file.name)}, scratch.size()};
}

Unpacked unpack_members(const Part& file, const Kind& kind, const ReadOptions& options, std::uint64_t most_members) {
  struct Entry {
    std::string name;
    std::optional<Bytes> stored;
    std::uint64_t begin;  // In the scratch file, when not stored.
    std::uint64_t end;
  };
  Reader reader(file, kind);
  Scratch scratch(options);
  std::deque<Entry> entries;
  while (reader.next()) {
    if (entries.size() >= most_members) {
      fail(Failure::OverLimit, "'{}' holds more than the limit of {} files", file.name, most_members);
    }
    Entry& entry = entries.emplace_back(Entry{reader.name(), reader.in_place(), scratch.size(), 0});
    if (!entry.stored) reader.inflate_into(scratch);
    entry.end = scratch.size();
  }

  const Part inflated = scratch.map({});
  std::vector<Part> members;
  NameMap<std::size_t> index_of;
  members.reserve(entries.size());
  index_of.reserve(entries.size());
  for (const auto& [name, stored, begin, end] : entries) {
    const auto [index, is_new] = index_of.add(name, members.size());
    if (is_new) members.push_back({name, {}, nullptr});
    members[index].bytes = stored ? *stored : inflated.bytes.slice(begin, end - begin, name);
    members[index].owner = stored ? file.owner : inflated.owner;
  }
  return {std::move(members), scratch.size()};
}

}  // namespace

bool is_archive(Bytes content) { return kind_of(content) != nullptr; }

bool zip_has(Bytes content, const std::function<bool(std::string_view name)>& matches) {
  const Kind* kind = kind_of(content);
  if (kind == nullptr || kind->name != "zip") return false;
  try {
    const Part file{{}, content, nullptr};
    for (Reader reader(file, *kind); reader.next();) {
      if (matches(reader.name())) return true;
    }
    return false;
  } catch (const Error&) {
    return false;  // unpack says what is wrong.
  }
}

Unpacked unpack(const Part& archive, const ReadOptions& options, std::uint64_t most_members) {
  const Kind* kind = kind_of(archive.bytes);
  if (kind == nullptr) fail(Failure::UnknownFormat, "'{}' is not an archive", archive.name);
  return kind->is_stream ? unpack_stream(archive, *kind, options)
                         : unpack_members(archive, *kind, options, most_members);
}

Model decode_members(const DecodeContext& context, Model (*decode)(std::vector<Part> members, const Limits& limits)) {
  const Limits& limits = context.options.limits;
  Unpacked unpacked = unpack(context.main, context.options, std::max(limits.tensors, limits.parts));
  const auto inflated =
      std::ranges::find_if(unpacked.members, [&](const Part& member) { return member.owner != context.main.owner; });
  const auto scratch = inflated == unpacked.members.end() ? nullptr : inflated->owner;
  Model model = decode(std::move(unpacked.members), limits);
  model.owners.push_back(scratch);
  return model;
}

}  // namespace weighbridge
