#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "decoders/value.h"
#include "server/system/digest.h"

namespace weighbridge {

inline constexpr std::int64_t kStoreVersion = 1;

// What the id of a model with several files, or with choices, is the hash of starts with this. A lone file that
// starts with it is refused, so none can claim such an id.
inline constexpr std::string_view kCompositeTag{"\0weighbridge model id 1\0", 24};

struct StoredFile {
  std::string name;
  Digest sha256;
  std::uint64_t bytes;
};

// A stored model: which files, and how to read them.
struct Manifest {
  std::string name;
  std::string format;
  std::int64_t stored_at = 0;  // Milliseconds since 1970.
  Value::Map choices;
  std::vector<StoredFile> files;

  Digest id() const;
  std::uint64_t bytes() const;
  // The top folder that holds every file, with its slash; else empty.
  std::string_view common_folder() const;
};

std::string write_manifest(const Manifest& manifest);
// Empty when `text` is damaged, or describes a model other than `id`.
std::optional<Manifest> read_manifest(std::string_view text, const Digest& id);

}  // namespace weighbridge
