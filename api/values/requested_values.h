#pragma once

#include "analysis/slice.h"
#include "api/operation.h"

namespace weighbridge {

inline std::vector<Parameter> with_raw(std::vector<Parameter> parameters) {
  parameters.push_back({"raw", Parameter::Kind::Flag, "The stored codes, not the real values"});
  return parameters;
}

// The real values of the requested tensor, or with "raw" its codes.
inline Array requested_values(const Request& request) {
  const Tensor& tensor = request.model->model().tensors[requested_tensor_with_values(request)];
  return {request.parameters.flag("raw") ? views::codes_of(tensor.values) : tensor.values, tensor.shape};
}

}  // namespace weighbridge
