#include "api/operation.h"

#include <algorithm>
#include <charconv>

#include <fmt/format.h>

namespace weighbridge {

Response json_response(std::string json) {
  json += '\n';
  return {.content_type = "application/json", .body = std::move(json)};
}

Response text_response(std::string text) {
  return {.content_type = "text/plain; charset=utf-8", .body = std::move(text)};
}

Response perform(const Operation& operation, const Request& request) {
  std::vector<std::string_view> declared;
  for (const Parameter& parameter : operation.parameters) {
    if (parameter.kind != Parameter::Kind::JsonFile) declared.push_back(parameter.name);
  }
  for (const auto& [name, value] : request.parameters.all()) {
    if (std::find(declared.begin(), declared.end(), name) != declared.end()) continue;
    if (operation.path.find("{" + name + "}") != std::string_view::npos) continue;
    if (declared.empty()) fail(Failure::BadRequest, "unknown parameter \"{:.200}\": this takes none", name);
    fail(Failure::BadRequest, "unknown parameter \"{:.200}\"; the valid ones are {}", name, fmt::join(declared, ", "));
  }
  return operation.run(request);
}

std::size_t requested_tensor(const Request& request) {
  const Model& model = request.model->model();
  const std::string given = request.parameters.text("index").value_or("");
  // A number is an index even where a tensor has it as its name, or a link would not lead where it says.
  std::size_t index = 0;
  const auto [end, error] = std::from_chars(given.data(), given.data() + given.size(), index);
  if (error == std::errc{} && end == given.data() + given.size() && index < model.tensors.size()) return index;
  if (const auto named = model.find_tensor(given)) return *named;
  fail(Failure::NotFound, "no tensor has the name or index \"{:.200}\"; the model has {} tensors, numbered from 0",
       given, model.tensors.size());
}

std::size_t requested_tensor_with_values(const Request& request) {
  const std::size_t index = requested_tensor(request);
  const Tensor& tensor = request.model->model().tensors[index];
  if (tensor.values) return index;
  if (tensor.unavailable.empty())
    fail(Failure::BadRequest, "{} is of type {}, which holds no numbers", tensor.name, tensor.dtype);
  fail(Failure::Damaged, "the values of {} are unavailable: {}", tensor.name, tensor.unavailable);
}

}  // namespace weighbridge
