#include "api/report/report.h"

#include <numeric>

#include "api/report/report_text.h"
#include "api/report/tensor_json.h"
#include "api/report/totals.h"

namespace weighbridge {
namespace {

void write_totals(JsonWriter& json, const Totals& totals) {
  json.begin_object().field("tensors", totals.stored.tensors).field("values", totals.stored.values);
  json.field("parameters", totals.parameters).field("bytes", totals.stored.bytes);
  json.field("zeros", totals.zeros).field("nan", totals.nan).field("inf", totals.inf);
  json.field("unavailable", totals.unavailable).key("by_dtype").begin_object();
  for (const auto& [dtype, sizes] : totals.by_dtype) {
    json.key(dtype).begin_object().field("tensors", sizes.tensors).field("values", sizes.values);
    json.field("bytes", sizes.bytes).end_object();
  }
  json.end_object().end_object();
}

std::optional<std::string_view> unless_empty(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

void write_summary(JsonWriter& json, const Request& request) {
  const Model& model = request.model->model();
  const OpenModel::Identity& identity = request.model->identity();
  if (!identity.id.empty()) json.field("id", identity.id);
  json.field("name", identity.name).field("format", model.format).field("version", unless_empty(model.version));
  json.field("producer", unless_empty(model.producer)).field("bytes", identity.bytes).field("metadata", model.metadata);
  json.field("complete", model.complete()).field("missing", model.missing).field("warnings", model.warnings);
  json.field("graphs", model.graphs.size());
  if (!model.graph_error.empty()) json.field("graph_error", model.graph_error);
  write_totals(json.key("totals"), totals_of(model, request.model->statistics(request.job)));
}

}  // namespace

Response summary_report(const Request& request) {
  if (request.wants_text) return text_response(summary_text(request));
  JsonWriter json;
  write_summary(json.begin_object(), request);
  return json_response(json.end_object().take());
}

Response report_of(const Request& request, const std::vector<std::size_t>& tensors, bool with_distributions) {
  const Distributions distributions =
      with_distributions ? request.model->distributions(request.job, tensors) : Distributions();
  if (request.wants_text)
    return text_response(summary_text(request) + "\n" + tensors_text(request, tensors, distributions));
  JsonWriter json;
  write_summary(json.begin_object(), request);
  write_tensors(json.key("tensors"), request, tensors, distributions);
  return json_response(json.end_object().take());
}

Response full_report(const Request& request) {
  std::vector<std::size_t> all(request.model->model().tensors.size());
  std::iota(all.begin(), all.end(), 0);
  return report_of(request, all, false);
}

}  // namespace weighbridge
