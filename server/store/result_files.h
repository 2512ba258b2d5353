#pragma once

#include <functional>
#include <memory>

#include "api/open_model.h"
#include "server/store/store.h"

namespace weighbridge {

// The results of one model, as checksummed files in the store's cache. A result is saved only if `is_sound` says
// that the bytes it came from were the model's.
std::shared_ptr<ResultCache> result_files(Store& store, const Digest& id, std::function<bool()> is_sound);

}  // namespace weighbridge
