#pragma once

#include "decoders/format.h"

namespace weighbridge {

// What the config.json beside a checkpoint says of its architecture and quantization; null when there is none.
// One that cannot be read adds to `warnings`.
Value read_config(const DecodeContext& context, std::vector<std::string>& warnings);

// Whether read_config looks for a file of this name. No model names such a file: it only lies beside one.
bool is_config_name(std::string_view name);

}  // namespace weighbridge
