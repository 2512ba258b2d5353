#pragma once

#include "decoders/model.h"

namespace weighbridge::onnx {

// Adds the real values of each constant that a node reads as codes, where its scale is certain.
void add_derived_tensors(Model& model);

}  // namespace weighbridge::onnx
