#pragma once

#include "api/operation.h"

namespace weighbridge {

// The report of request.model without `tensors`.
Response summary_report(const Request& request);
// With these tensors, in this order.
Response report_of(const Request& request, const std::vector<std::size_t>& tensors, bool with_distributions);
// With every tensor: the answer to an upload.
Response full_report(const Request& request);

}  // namespace weighbridge
