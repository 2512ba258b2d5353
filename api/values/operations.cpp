#include "api/values/requested_values.h"
#include "api/values/values_response.h"

namespace weighbridge {
namespace {

Response values(const Request& request) {
  const Tensor& tensor = request.model->model().tensors[requested_tensor(request)];
  return values_response(request, requested_values(request), tensor.name + ": " + tensor.dtype, request.model);
}

}  // namespace

std::vector<Operation> values_operations() {
  return {{.methods = {"GET"},
           .path = "/v1/models/{id}/tensors/{index}/values",
           .command = "values",
           .summary = "Preview or export a tensor's values",
           .parameters = with_raw(values_parameters()),
           .run = values}};
}

}  // namespace weighbridge
