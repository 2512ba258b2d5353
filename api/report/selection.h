#pragma once

#include "api/operation.h"

namespace weighbridge {

struct Selection {
  std::size_t total;  // That matched, before paging.
  std::vector<std::size_t> tensors;
};

// "match", "sort", "offset" and "limit".
std::vector<Parameter> selection_parameters();
Selection selected_tensors(const Request& request);

}  // namespace weighbridge
