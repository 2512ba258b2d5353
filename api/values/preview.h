#pragma once

#include "analysis/slice.h"
#include "api/operation.h"

namespace weighbridge {

// `tensor`'s real values, or its codes with "raw", narrowed by "slice".
Array requested_array(const Request& request, const Tensor& tensor);

// Rows of the last axis under their indices, with the middle left out of what does not fit.
std::string preview_text(const Array& array, std::size_t width);

}  // namespace weighbridge
