#pragma once

#include "decoders/format.h"

namespace weighbridge {

// Any part of a split model stands for all of it. Decoding touches only headers, so the data may still be arriving.
const Format& gguf_format();

}  // namespace weighbridge
