#pragma once

#include "decoders/archive/scratch.h"

namespace weighbridge {

// Through zlib, because libarchive does not check a gzip's checksum: damage would pass as other weights.
void inflate_gzip(const Part& file, Scratch& scratch);

}  // namespace weighbridge
