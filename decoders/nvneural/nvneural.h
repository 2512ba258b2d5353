#pragma once

#include <string>
#include <vector>

#include "decoders/format.h"

namespace weighbridge {

const Format& nvneural_format();

// The parts that context.main names as templates, which are therefore not the main model. None if it is damaged.
std::vector<std::string> nvneural_includes(const DecodeContext& context);

}  // namespace weighbridge
