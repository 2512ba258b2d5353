#include "decoders/archive/archive.h"

#include <algorithm>
#include <clocale>
#include <map>

#include <archive.h>
#include <archive_entry.h>

#include "decoders/archive/gzip.h"
#include "decoders/archive/scratch.h"
#include "decoders/error.h"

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
};

const Kind* kind_of(Bytes content) {
  const Kind* kind = std::ranges::find_if(kKinds, [&](const Kind& candidate) {
    return content.size() > candidate.offset && content.text().substr(candidate.offset).starts_with(candidate.magic);
  });
  return kind == std::end(kKinds) ? nullptr : kind;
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
  }

  // Moves to the next regular file; false at the end.
  bool next() {
    do {
      const int status = archive_read_next_header(archive_.get(), &entry_);
      if (status == ARCHIVE_EOF) return false;
      if (status < ARCHIVE_WARN || archive_entry_pathname(entry_) == nullptr) refuse();
    } while (archive_entry_filetype(entry_) != AE_IFREG || archive_entry_hardlink(entry_) != nullptr);
    return true;
  }

  std::string name() const {
    std::string_view path = archive_entry_pathname(entry_);
    while (path.starts_with("./") || path.starts_with('/')) path.remove_prefix(1);
    return std::string(path);
  }

  // The member where it lies, if it is stored as it is. Reading it through libarchive would touch every byte.
  std::optional<Bytes> in_place() const {
    if (archive_entry_is_encrypted(entry_) != 0) {
      fail(Failure::Damaged, "'{}' in '{}' is encrypted. Unpack the archive first", name(), file_.name);
    }
    const bool plain = kind_.name == "tar"
                           ? archive_entry_sparse_count(entry_) == 0
                           : std::string_view(archive_format_name(archive_.get())).ends_with("(uncompressed)");
    if (!plain) return std::nullopt;
    return file_.bytes.slice(archive_filter_bytes(archive_.get(), 0), archive_entry_size(entry_),
                             fmt::format("'{}' in '{}'", name(), file_.name));
  }

  void inflate_into(Scratch& scratch) {
    const auto source = [&](std::span<char> buffer) {
      const la_ssize_t filled = archive_read_data(archive_.get(), buffer.data(), buffer.size());
      if (filled < 0) refuse();
      return static_cast<std::size_t>(filled);
    };
    scratch.append(source, file_.name);
  }

 private:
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
  struct Place {
    std::optional<Bytes> stored;
    std::uint64_t begin;  // In the scratch file, when not stored.
    std::uint64_t end;
  };
  Reader reader(file, kind);
  Scratch scratch(options);
  std::vector<Part> members;
  std::vector<Place> places;
  std::map<std::string, std::size_t> index_of;
  for (std::uint64_t seen = 1; reader.next(); ++seen) {
    if (seen > most_members) {
      fail(Failure::OverLimit, "'{}' holds more than the limit of {} files", file.name, most_members);
    }
    Place place{reader.in_place(), scratch.size(), 0};
    if (!place.stored) reader.inflate_into(scratch);
    place.end = scratch.size();
    const auto [known, is_new] = index_of.try_emplace(reader.name(), members.size());
    if (is_new) {
      members.push_back({known->first, {}, nullptr});
      places.emplace_back();
    }
    places[known->second] = place;
  }

  const Part inflated = scratch.map({});
  for (std::size_t index = 0; index < members.size(); ++index) {
    const auto& [stored, begin, end] = places[index];
    members[index].bytes = stored ? *stored : inflated.bytes.slice(begin, end - begin, members[index].name);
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
