#pragma once

#include <functional>

#include "decoders/bytes.h"
#include "server/system/file.h"

namespace weighbridge {

// Lends the bytes of a growing file from offset `from` up to `to`, straight from the page cache. Throws afterwards if
// `read` touched any that were not there.
void read_window(const File& file, std::uint64_t from, std::uint64_t to, const std::function<void(Bytes)>& read);

}  // namespace weighbridge
