#pragma once

#include "decoders/model.h"

namespace weighbridge {

// What a tensor is for, as far as the operators that read it, or else its name, say.
enum class Purpose : std::uint8_t {
  Matrix,     // The weight of a layer.
  Embedding,  // Rows that are looked up. Unused ones may be zero.
  Bias,
  Variance,
  RunningMean,
  Mask,       // Or a bound to clip or pad with: these hold infinities and huge numbers on purpose.
  MayBeZero,  // Starts as zeros and may stay so: an adapter's second factor, token types, a recurrent state.
  Unknown,
};

Purpose purpose_of(const Model& model, const Tensor& tensor);

bool is_named_as_weight(const Tensor& tensor);
bool is_named_as_gain(const Tensor& tensor);
bool is_named_as_scale(const Tensor& tensor);
bool is_adapter_output(const Tensor& tensor);

// The axis whose indices are the layer's outputs, or an embedding's rows.
std::size_t output_axis(const Model& model, const Tensor& tensor);

}  // namespace weighbridge
