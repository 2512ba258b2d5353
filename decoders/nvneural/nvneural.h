#pragma once

#include <string>
#include <vector>

#include "decoders/format.h"

namespace weighbridge {

const Format& nvneural_format();

// What a file names as templates, which are therefore not the main model.
struct NvNeuralIncludes {
  std::vector<const Part*> found;
  std::vector<std::string> absent;  // Without their folders, which a request may have forgotten to include.
};
// None if context.main is damaged.
NvNeuralIncludes nvneural_includes(const DecodeContext& context);

}  // namespace weighbridge
