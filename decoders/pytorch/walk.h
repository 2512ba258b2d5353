#pragma once

#include "decoders/model.h"
#include "decoders/pytorch/storage.h"

namespace weighbridge::pytorch {

// Adds every tensor that the pickle's root leads to, named by its path as in a state dict, after `prefix`.
void collect_tensors(const Pickle& pickle, const Storages& storages, std::string_view prefix, const Limits& limits,
                     Model& model);

}  // namespace weighbridge::pytorch
