#pragma once

#include "analysis/slice.h"
#include "api/operation.h"

namespace weighbridge {

// "slice", "offset", "limit" and "format".
std::vector<Parameter> values_parameters();

// The values of `whole` under those parameters. `title` heads the text form, and `owner` keeps the bytes alive.
Response values_response(const Request& request, const Array& whole, std::string_view title,
                         std::shared_ptr<const void> owner);

}  // namespace weighbridge
