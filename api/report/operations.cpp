#include "api/report/report.h"
#include "api/report/report_text.h"
#include "api/report/selection.h"
#include "api/report/tensor_json.h"

namespace weighbridge {
namespace {

Response report(const Request& request) {
  return report_of(request, selected_tensors(request).tensors, request.parameters.flag("distribution"));
}

Response list_tensors(const Request& request) {
  const Selection selection = selected_tensors(request);
  const Distributions distributions = request.parameters.flag("distribution")
                                          ? request.model->distributions(request.job, selection.tensors)
                                          : Distributions();
  if (request.wants_text) return text_response(tensors_text(request, selection.tensors, distributions));
  JsonWriter json;
  json.begin_object().field("total", selection.total);
  write_tensors(json.key("tensors"), request, selection.tensors, distributions);
  return json_response(json.end_object().take());
}

}  // namespace

std::vector<Operation> report_operations() {
  std::vector<Parameter> listing = selection_parameters();
  listing.push_back(
      {"distribution", Parameter::Kind::Flag, "Add each tensor's histogram, quantiles, skewness and kurtosis"});
  return {
      {.methods = {"GET"},
       .path = "/v1/models/{id}",
       .summary = "The report without its tensors",
       .run = summary_report},
      {.methods = {"GET"},
       .path = "/v1/models/{id}/report",
       .command = "stats",
       .summary = "Exact statistics of every tensor",
       .parameters = listing,
       .run = report},
      {.methods = {"GET"},
       .path = "/v1/models/{id}/tensors",
       .summary = "The tensors with their statistics",
       .parameters = listing,
       .run = list_tensors},
  };
}

}  // namespace weighbridge
