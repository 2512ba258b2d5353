#pragma once

#include "api/json_writer.h"
#include "kernels/comparison.h"

namespace weighbridge {

// The members that every measured error has, into an object that is open.
inline void write_error_members(JsonWriter& json, const Comparison& error) {
  json.field("rmse", error.rmse())
      .field("max_error", static_cast<double>(error.max_error))
      .field("sqnr_db", error.sqnr_db())
      .field("cosine", error.cosine())
      .field("nonfinite_changed", error.nonfinite_changed);
}

}  // namespace weighbridge
