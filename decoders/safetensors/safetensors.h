#pragma once

#include "decoders/format.h"

namespace weighbridge {

// Decoding touches only the header, so the data may still be arriving.
const Format& safetensors_format();

}  // namespace weighbridge
