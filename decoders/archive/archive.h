#pragma once

#include <functional>
#include <vector>

#include "decoders/format.h"

namespace weighbridge {

// A zip, a tar, or any one file compressed with gzip, bzip2, xz or zstd.
bool is_archive(Bytes content);

// Whether `content` is a zip, whole as far as it is read, with a file whose name `matches`. Stops at the first.
bool zip_has(Bytes content, const std::function<bool(std::string_view name)>& matches);

struct Unpacked {
  std::vector<Part> members;  // In the archive's order. Of two with one name, the later counts.
  std::uint64_t inflated_bytes = 0;
};

// The regular files of an archive, never its links. Those stored uncompressed are views of it.
// A compressed stream has one member, which may itself be a tar.
Unpacked unpack(const Part& archive, const ReadOptions& options, std::uint64_t most_members);

// Decodes an archive whose members are tensors' data, and keeps the members alive in the model.
Model decode_members(const DecodeContext& context, Model (*decode)(std::vector<Part> members, const Limits& limits));

}  // namespace weighbridge
