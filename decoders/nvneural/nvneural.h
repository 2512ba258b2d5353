#pragma once

#include "decoders/format.h"

namespace weighbridge {

const Format& nvneural_format();

}  // namespace weighbridge
