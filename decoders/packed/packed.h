#pragma once

#include "decoders/model.h"

namespace weighbridge {

// Appends the real weights behind the packings that a checkpoint's names, types and shapes show.
// `settings` is its quantization_config, or null.
void derive_packed_weights(Model& model, const Value& settings);

// The same for GGUF, where an nvfp4 weight may have a factor beside it.
void derive_gguf_factors(Model& model);

}  // namespace weighbridge
