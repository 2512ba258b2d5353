#pragma once

#include <functional>
#include <memory>

#include "analysis/file_measurement.h"
#include "api/result_cache.h"
#include "server/store/store.h"

namespace weighbridge {

// The results of one model, as checksummed files in the store's cache. A result is saved only if `is_sound` says
// that the bytes it came from were the model's.
std::shared_ptr<ResultCache> result_files(Store& store, const Digest& id, std::function<bool()> is_sound);

// What was measured while a blob arrived, kept for the models that will name it. None is loaded when none is kept.
void save_measured(Store& store, const Digest& blob, const MeasuredTensors& measured);
MeasuredTensors load_measured(Store& store, const Digest& blob);

}  // namespace weighbridge
