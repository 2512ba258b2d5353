#pragma once

#include "decoders/model.h"
#include "decoders/tflite/file.h"

namespace weighbridge::tflite {

// Applies the scales and zero points of the constants of `subgraph`, which are all in the model by now: a blockwise
// tensor can name scales that come after it. One whose parameters do not fit it becomes unavailable.
void dequantize_constants(File& file, const wire::SubGraph& subgraph, const Graph& graph, Model& model);

// What a graph shows of a value's scale and zero point.
Value::Map quantization_details(const wire::Tensor& tensor);

}  // namespace weighbridge::tflite
