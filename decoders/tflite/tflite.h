#pragma once

#include "decoders/format.h"

namespace weighbridge {

const Format& tflite_format();

}  // namespace weighbridge
