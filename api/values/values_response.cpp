#include "api/values/values_response.h"

#include "api/json_writer.h"
#include "api/text.h"
#include "api/values/export.h"
#include "api/values/preview.h"

namespace weighbridge {
namespace {

constexpr std::uint64_t kMostJsonValues = 1 << 22;
// Asked for nothing in particular, a large tensor gives its start.
constexpr std::uint64_t kDefaultJsonValues = 1 << 16;

// Printing a value takes as long as measuring this many.
constexpr std::uint64_t kPrintingCost = 256;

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

}  // namespace

std::vector<Parameter> values_parameters() {
  using Kind = Parameter::Kind;
  return {{"slice", Kind::Text, "NumPy's basic indexing, such as 0:4,:,::2"},
          {"offset", Kind::Text, "Skip this many values, in row-major order"},
          {"limit", Kind::Text, "Give at most this many values"},
          {"format", Kind::Text, "json, npy or csv"}};
}

Response values_response(const Request& request, const Array& whole, std::string_view title,
                         std::shared_ptr<const void> owner) {
  const Parameters& parameters = request.parameters;
  const std::string_view format = parameters.choice("format", {"json", "npy", "csv"});
  const bool is_text = request.wants_text && !parameters.has("format");
  const auto offset = parameters.integer("offset", 0, INT64_MAX);
  auto limit = parameters.integer("limit", 0, INT64_MAX);

  Array array = sliced(whole, parameters.text("slice").value_or(""));
  const std::uint64_t total = array.values->count;
  if (format == "json" && !is_text && !limit && !parameters.has("slice") && total > kDefaultJsonValues)
    limit = kDefaultJsonValues;
  if (offset || limit) array = flat_range(array, offset.value_or(0), limit.value_or(INT64_MAX));

  if (is_text) {
    const std::string part = array.shape == whole.shape ? "" : ", showing " + to_text(array.shape);
    return text_response(fmt::format("{} {}{}\n", printable(title), to_text(whole.shape), part) +
                         preview_text(array, request.width));
  }
  if (format == "json") {
    request.job.plan(std::min(array.values->count, kMostJsonValues) * kPrintingCost);
    return json_values(array, total);
  }
  Response response = (format == "npy" ? npy_response : csv_response)(array, std::move(owner));
  response.headers.emplace_back("Content-Disposition", fmt::format("attachment; filename=\"values.{}\"", format));
  return response;
}

}  // namespace weighbridge
