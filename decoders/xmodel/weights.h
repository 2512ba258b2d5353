#pragma once

#include "decoders/model.h"
#include "decoders/xmodel/messages.h"

namespace weighbridge::xmodel {

// Lists each constant op, in order, then what the `fix` ops make of them.
void read_weights(const File& file, Model& model);

}  // namespace weighbridge::xmodel
