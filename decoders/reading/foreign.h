#pragma once

#include "decoders/parts.h"

namespace weighbridge {

// Whether `part` is a model in a format that is not read, or what a failed download left of one.
bool stands_for_a_model(const Part& part);

// Throws Failure::UnknownFormat, saying what the file is and what to do.
[[noreturn]] void refuse_foreign(const Part& part);

}  // namespace weighbridge
