#pragma once

#include <functional>

#include "analysis/job.h"
#include "api/json_writer.h"

namespace weighbridge {

// An array of `count` items, each written as one value. With many tensors or nodes, printing the numbers costs more
// than computing them, so a long array is written in parallel.
void write_array(JsonWriter& json, Job& job, std::size_t count,
                 const std::function<void(JsonWriter& json, std::size_t index)>& write_item);

}  // namespace weighbridge
