#pragma once

#include "decoders/format.h"

namespace weighbridge {

// The format that recognises `content`; null when none does.
const Format* format_of(Bytes content);

}  // namespace weighbridge
