#pragma once

#include "decoders/model.h"
#include "decoders/pytorch/records.h"

namespace weighbridge::pytorch {

// Whether a record is one of the JSON lists of weights and constants in what torch.export.save writes (.pt2).
bool is_export_list(std::string_view record);

// The tensors of every program in such an archive. Its sample inputs are none of them.
Model read_exported(const Records& records, const Limits& limits);

}  // namespace weighbridge::pytorch
