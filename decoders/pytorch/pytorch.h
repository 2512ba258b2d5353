#pragma once

#include "decoders/format.h"

namespace weighbridge {

// What torch.save, torch.jit.save, torch.export.save and torch.package write: a zip, or the older run of pickles.
const Format& pytorch_format();

}  // namespace weighbridge
