#include "server/store/manifest.h"

#include <algorithm>

#include "api/json_writer.h"
#include "api/text.h"
#include "decoders/json.h"

namespace weighbridge {
namespace {

using Pairs = std::vector<std::pair<std::string, std::string>>;

void add_number(Sha256& hash, std::uint64_t number) { hash.add({&number, sizeof(number)}); }

void add_sorted(Sha256& hash, Pairs pairs) {
  std::sort(pairs.begin(), pairs.end());
  add_number(hash, pairs.size());
  for (const auto& [name, content] : pairs) {
    for (const std::string* text : {&name, &content}) {
      add_number(hash, text->size());
      hash.add(Bytes(*text));
    }
  }
}

std::optional<StoredFile> read_file(const Value& file) {
  const std::optional<Digest> digest = Digest::parse(to_text(file["sha256"]));
  const std::optional<std::int64_t> bytes = file["bytes"].integer();
  if (!file["name"].text() || !digest || !bytes) return std::nullopt;
  return StoredFile{*file["name"].text(), *digest, static_cast<std::uint64_t>(*bytes)};
}

}  // namespace

Digest Manifest::id() const {
  if (files.size() == 1 && choices.empty()) return files.front().sha256;
  Pairs chosen;
  for (const auto& [choice, value] : choices) chosen.emplace_back(choice, valid_utf8(to_text(value)));
  // A folder has one id whatever it is called, and whether or not the client sends its name.
  const std::size_t prefix = common_folder().size();
  Pairs hashes;
  for (const StoredFile& file : files) hashes.emplace_back(valid_utf8(file.name.substr(prefix)), file.sha256.hex());
  Sha256 hash;
  hash.add(Bytes(kCompositeTag));
  add_sorted(hash, std::move(chosen));
  add_sorted(hash, std::move(hashes));
  return hash.finish();
}

std::uint64_t Manifest::bytes() const {
  std::uint64_t total = 0;
  for (const StoredFile& file : files) total += file.bytes;
  return total;
}

std::string_view Manifest::common_folder() const {
  if (files.empty()) return {};
  const std::string_view first = files.front().name;
  const std::string_view folder = first.substr(0, first.find('/') + 1);  // npos + 1 is 0.
  const auto inside = [&](const StoredFile& file) { return file.name.starts_with(folder); };
  return std::all_of(files.begin(), files.end(), inside) ? folder : std::string_view();
}

std::string write_manifest(const Manifest& manifest) {
  JsonWriter json;
  json.begin_object().field("version", kStoreVersion).field("name", manifest.name).field("format", manifest.format);
  json.field("stored_at", manifest.stored_at).field("choices", manifest.choices).key("files").begin_array();
  for (const StoredFile& file : manifest.files) {
    json.begin_object().field("name", file.name).field("sha256", file.sha256.hex()).field("bytes", file.bytes);
    json.end_object();
  }
  return json.end_array().end_object().take() + "\n";
}

std::optional<Manifest> read_manifest(std::string_view text, const Digest& id) {
  Value json;
  try {
    json = parse_json(text, "the manifest");
  } catch (const Error&) {
    return std::nullopt;
  }
  if (json["version"].integer() != kStoreVersion || !json["name"].text() || !json["format"].text() ||
      !json["stored_at"].integer() || !json["choices"].map() || !json["files"].list()) {
    return std::nullopt;
  }
  Manifest manifest{*json["name"].text(), *json["format"].text(), *json["stored_at"].integer(), *json["choices"].map()};
  for (const Value& entry : *json["files"].list()) {
    std::optional<StoredFile> file = read_file(entry);
    if (!file) return std::nullopt;
    manifest.files.push_back(std::move(*file));
  }
  return manifest.id() == id ? std::optional(std::move(manifest)) : std::nullopt;
}

}  // namespace weighbridge
