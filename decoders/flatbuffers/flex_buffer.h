#pragma once

#include "decoders/bytes.h"
#include "decoders/flatbuffers/buffer.h"
#include "decoders/value.h"

namespace weighbridge::flat {

// The content of a FlexBuffer that lies in `owner`; null when the bytes are not one, or are too many to show.
Value read_flex_buffer(Bytes bytes, Buffer& owner);

}  // namespace weighbridge::flat
