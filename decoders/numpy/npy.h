#pragma once

#include <string>

#include "decoders/format.h"

namespace weighbridge {

const Format& npy_format();

// The array of a .npy file, as a view of `file`. Throws Failure::Damaged, naming it, when the file is not a whole one.
Tensor npy_tensor(std::string name, Bytes file);

}  // namespace weighbridge
