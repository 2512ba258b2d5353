#pragma once

#include "analysis/slice.h"

namespace weighbridge {

// Rows of the last axis under their indices, with the middle left out of what does not fit.
std::string preview_text(const Array& array, std::size_t width);

}  // namespace weighbridge
