#pragma once

#include "decoders/model.h"

namespace weighbridge {

// Gives a role to each tensor whose decoder left it open. Needs the uses and the aliases.
void infer_roles(Model& model);

// Whether training made it: a weight, or a normalization's running mean or variance, which is no parameter.
bool is_trained(const Model& model, const Tensor& tensor);

// The logical name where there is one.
inline const std::string& own_name(const Tensor& tensor) {
  return tensor.logical_name.empty() ? tensor.name : tensor.logical_name;
}

}  // namespace weighbridge
