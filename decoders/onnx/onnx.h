#pragma once

#include "decoders/format.h"

namespace weighbridge {

const Format& onnx_format();

}  // namespace weighbridge
