#pragma once

#include "decoders/format.h"

namespace weighbridge {

const Format& tosa_format();

}  // namespace weighbridge
