#pragma once

#include <memory>

#include "analysis/diff/diff.h"
#include "api/operation.h"

namespace weighbridge {

// The diff of the request's two models. The last few are kept, so that a look at one pair does not pair them again.
// It borrows from those models, and keeps neither alive.
std::shared_ptr<const diff::Diff> recent_diff(const Request& request, const diff::Options& options);

}  // namespace weighbridge
