#include "decoders/tflite/metadata.h"

#include <algorithm>
#include <unordered_set>

#include "decoders/error.h"

namespace weighbridge::tflite {
namespace {

Bytes content_of(const File& file, const wire::Metadata& entry) {
  return file.buffer_bytes(entry.buffer(), fmt::format("the metadata entry '{}'", flat::text(entry.name())));
}

Value::Map strings_present(std::initializer_list<std::pair<const char*, const flatbuffers::String*>> fields) {
  Value::Map present;
  for (const auto& [name, string] : fields) {
    if (string != nullptr) present.emplace_back(name, flat::text(string));
  }
  return present;
}

Value::Map nested_fields(std::string_view name, Bytes content) {
  flat::Buffer nested(content, schema(), std::string(name));
  try {
    if (name == "TFLITE_METADATA") {
      const auto& card = nested.root<wire::ModelCard>();
      return strings_present({{"name", card.name()},
                              {"description", card.description()},
                              {"version", card.version()},
                              {"author", card.author()},
                              {"license", card.license()}});
    }
    if (name == "CONVERSION_METADATA") {
      const wire::ConversionEnvironment* environment = nested.root<wire::ConversionMetadata>().environment();
      if (environment != nullptr) return strings_present({{"tensorflow_version", environment->tensorflow_version()}});
    }
  } catch (const Error&) {
    // It only describes the model, so it is shown by its size like any other binary entry.
  }
  return {};
}

Value entry_value(std::string_view name, Bytes content, flat::Buffer& buffer) {
  constexpr std::size_t kMaxText = 4096;
  if (Value::Map fields = nested_fields(name, content); !fields.empty()) return fields;
  if (content.size() <= kMaxText) {
    buffer.spend(content.size());
    const std::string_view text = content.text().substr(0, content.text().find_last_not_of('\0') + 1);
    const bool printable = std::all_of(text.begin(), text.end(), [](char c) { return c >= ' ' && c <= '~'; });
    // A small binary count can pass for one letter.
    if (name == "min_runtime_version" || (printable && text.size() > 1)) return text;
  }
  return Value::Map{{"bytes", content.size()}};
}

}  // namespace

Value::Map read_metadata(File& file) {
  Value::Map metadata;
  std::unordered_set<std::string_view> seen;
  for (const wire::Metadata* entry : flat::items(file.root().metadata())) {
    const std::string_view name = flat::text(entry->name());
    if (seen.insert(name).second)
      metadata.emplace_back(name, entry_value(name, content_of(file, *entry), file.buffer()));
  }
  return metadata;
}

const wire::CompressionMetadata* compression_metadata(File& file) {
  for (const wire::Metadata* entry : flat::items(file.root().metadata())) {
    if (flat::text(entry->name()) != "COMPRESSION_METADATA") continue;
    return &flat::Buffer(content_of(file, *entry), schema(), "COMPRESSION_METADATA").root<wire::CompressionMetadata>();
  }
  return nullptr;
}

}  // namespace weighbridge::tflite
