#pragma once

#include "analysis/slice.h"
#include "api/operation.h"

namespace weighbridge {

// "width", "height", "slice", "fold", "rows", "columns", "reduce" and "range".
std::vector<Parameter> heatmap_parameters();

// A PNG of `whole` under those parameters. Its headers give the colour range and what was drawn.
Response heatmap_response(const Request& request, const Array& whole);

}  // namespace weighbridge
