#include "api/json_writer.h"
#include "api/text.h"
#include "api/values/export.h"
#include "api/values/preview.h"

namespace weighbridge {
namespace {

constexpr std::uint64_t kMostJsonValues = 1 << 22;
// Asked for nothing in particular, a large tensor gives its start.
constexpr std::uint64_t kDefaultJsonValues = 1 << 16;

Response json_values(const Array& array, std::uint64_t total) {
  if (array.values->count > kMostJsonValues) {
    fail(Failure::OverLimit, "that is {} values, and JSON carries at most {}: ask for fewer, or use format=npy or csv",
         array.values->count, kMostJsonValues);
  }
  JsonWriter json;
  json.begin_object().field("shape", array.shape).field("total", total).key("values").begin_array();
  for_each_element(*array.values, 0, array.values->count, [&](auto value) { json.value(value); });
  return json_response(json.end_array().end_object().take());
}

Response values(const Request& request) {
  const Parameters& parameters = request.parameters;
  const std::size_t index = requested_tensor_with_values(request);
  const Tensor& tensor = request.model->model().tensors[index];
  const std::string_view format = parameters.choice("format", {"json", "npy", "csv"});
  const bool is_text = request.wants_text && !parameters.has("format");
  const auto offset = parameters.integer("offset", 0, INT64_MAX);
  auto limit = parameters.integer("limit", 0, INT64_MAX);

  Array array = requested_array(request, tensor);
  const std::uint64_t total = array.values->count;
  if (format == "json" && !is_text && !limit && !parameters.has("slice") && total > kDefaultJsonValues)
    limit = kDefaultJsonValues;
  if (offset || limit) array = flat_range(array, offset.value_or(0), limit.value_or(INT64_MAX));

  if (is_text) {
    const std::string part = array.shape == tensor.shape ? "" : ", showing " + to_text(array.shape);
    return text_response(
        fmt::format("{}: {} {}{}\n", printable(tensor.name), tensor.dtype, to_text(tensor.shape), part) +
        preview_text(array, request.width));
  }
  if (format == "json") return json_values(array, total);
  Response response = format == "npy" ? npy_response(array, request.model) : csv_response(array, request.model);
  response.headers.emplace_back("Content-Disposition",
                                fmt::format("attachment; filename=\"tensor-{}.{}\"", index, format));
  return response;
}

}  // namespace

std::vector<Operation> values_operations() {
  using Kind = Parameter::Kind;
  return {{.methods = {"GET"},
           .path = "/v1/models/{id}/tensors/{index}/values",
           .command = "values",
           .summary = "Preview or export a tensor's values",
           .parameters = {{"slice", Kind::Text, "NumPy's basic indexing, such as 0:4,:,::2"},
                          {"offset", Kind::Text, "Skip this many values, in row-major order"},
                          {"limit", Kind::Text, "Give at most this many values"},
                          {"raw", Kind::Flag, "The stored codes, not the real values"},
                          {"format", Kind::Text, "json, npy or csv"}},
           .run = values}};
}

}  // namespace weighbridge
