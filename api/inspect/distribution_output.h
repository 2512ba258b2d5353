#pragma once

#include "analysis/distribution/distribution.h"
#include "api/json_writer.h"

namespace weighbridge {

void write_distribution(JsonWriter& json, const View& view, const Distribution& distribution,
                        const DistributionSpec& spec);

// The histogram in a few block characters. A bin that holds anything is never blank.
std::string sparkline(const Distribution& distribution);

// Bars, quantiles, shape and the use of codes.
std::string distribution_text(const View& view, const Distribution& distribution, const DistributionSpec& spec,
                              std::size_t width);

}  // namespace weighbridge
