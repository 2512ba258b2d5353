#pragma once

#include "decoders/format.h"

namespace weighbridge {

// A zip that holds nothing but .npy files.
const Format& npz_format();

}  // namespace weighbridge
