#pragma once

#include "decoders/tflite/file.h"

namespace weighbridge::tflite {

// Each entry as text or as its main fields where the layout is known, and otherwise as its size.
Value::Map read_metadata(File& file);

// Which tensors tflite-micro compressed; null when the file does not say so of any.
const wire::CompressionMetadata* compression_metadata(File& file);

}  // namespace weighbridge::tflite
