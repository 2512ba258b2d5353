#pragma once

#include "api/operation.h"

namespace weighbridge {

// What the model is, and its totals.
std::string summary_text(const Request& request);

// A row for each of these tensors, and below the table why any has no statistics.
std::string tensors_text(const Request& request, const std::vector<std::size_t>& indices,
                         const Distributions& distributions);

}  // namespace weighbridge
