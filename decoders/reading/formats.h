#pragma once

#include "decoders/format.h"

namespace weighbridge {

inline constexpr std::string_view kFormatsRead =
    "safetensors, GGUF, PyTorch, ONNX, NumPy, TFLite, Circle, TOSA, xmodel and NvNeural, alone or in a folder, zip or "
    "tar";

// The format that recognises `content`; null when none does.
const Format* format_of(Bytes content);

// Any archive that is not a format of its own. It has no `decode`: read_model looks inside.
const Format& archive_format();

}  // namespace weighbridge
