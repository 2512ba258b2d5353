#pragma once

#include <span>

#include "api/json_writer.h"
#include "api/operation.h"

namespace weighbridge {

// One value of `view`, with the digits of its type.
void write_element(JsonWriter& json, const View& view, Exact value);
std::string element_text(const View& view, Exact value);

// min, max, mean and std, for a table.
std::vector<std::string> statistics_cells(const View& view, const Moments& moments);

// min, max, mean, std, rms, zeros, nan and inf, as members of an open object.
void write_statistics(JsonWriter& json, const View& view, const Moments& moments);

// The members of one tensor of the report, into an open object.
void write_tensor(JsonWriter& json, const Model& model, std::size_t index, const Moments& moments);

// The array of these tensors of request.model, each with its distribution unless there are none.
void write_tensors(JsonWriter& json, const Request& request, const std::vector<std::size_t>& indices,
                   const Distributions& distributions);

}  // namespace weighbridge
