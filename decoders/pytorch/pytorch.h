#pragma once

#include "decoders/format.h"

namespace weighbridge {

// What torch.save and torch.jit.save write: a zip, or the older run of pickles.
const Format& pytorch_format();

}  // namespace weighbridge
