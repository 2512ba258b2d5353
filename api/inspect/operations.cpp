#include <charconv>

#include "analysis/statistics.h"
#include "api/inspect/channels_response.h"
#include "api/inspect/distribution_output.h"
#include "api/inspect/heatmap_response.h"
#include "api/report/report_text.h"
#include "api/report/tensor_json.h"
#include "api/values/requested_values.h"

namespace weighbridge {
namespace {

using Kind = Parameter::Kind;

std::vector<double> requested_quantiles(std::string_view list) {
  constexpr std::size_t kMostQuantiles = 128;
  std::vector<double> quantiles;
  for (const char *at = list.data(), *end = at + list.size(); at < end; ++at) {
    double quantile = -1;
    at = std::from_chars(at, end, quantile).ptr;
    if (!(quantile >= 0 && quantile <= 1) || (at < end && *at != ',') || quantiles.size() == kMostQuantiles) {
      fail(Failure::BadRequest, "quantiles is \"{:.200}\", but takes up to {} numbers from 0 to 1, between commas",
           list, kMostQuantiles);
    }
    if (std::find(quantiles.begin(), quantiles.end(), quantile) == quantiles.end()) quantiles.push_back(quantile);
  }
  return quantiles;
}

DistributionSpec requested_spec(const Parameters& parameters) {
  DistributionSpec spec;
  spec.bins = parameters.integer("bins", 1, kMostBins).value_or(spec.bins);
  spec.min = parameters.number("min");
  spec.max = parameters.number("max");
  spec.by_magnitude = parameters.choice("scale", {"linear", "magnitude"}) == "magnitude";
  if (const auto list = parameters.text("quantiles")) spec.quantiles = requested_quantiles(*list);
  return spec;
}

Response tensor(const Request& request) {
  const Model& model = request.model->model();
  const std::size_t index = requested_tensor(request);
  const DistributionSpec spec = requested_spec(request.parameters);
  const Moments moments = request.model->statistics_of(request.job, {index}).front();
  const ViewPtr values = model.tensors[index].values ? requested_values(request).values : nullptr;
  std::shared_ptr<const Distribution> distribution;
  if (values == model.tensors[index].values && spec == DistributionSpec{}) {
    distribution = request.model->distributions(request.job, {index}).front();
  } else if (values) {
    const Moments own =
        values == model.tensors[index].values ? moments : measure_views(request.job, std::span(&values, 1)).front();
    distribution = std::make_shared<const Distribution>(distribution_of(request.job, values, own, spec));
  }
  if (request.wants_text) {
    return text_response(tensors_text(request, {index}, {}) +
                         (distribution ? "\n" + distribution_text(*values, *distribution, spec, request.width) : ""));
  }
  JsonWriter json;
  write_tensor(json.begin_object(), model, index, moments);
  json.key("distribution");
  distribution ? write_distribution(json, *values, *distribution, spec) : void(json.null());
  return json_response(json.end_object().take());
}

}  // namespace

std::vector<Operation> inspect_operations() {
  return {
      {.methods = {"GET"},
       .path = "/v1/models/{id}/tensors/{index}",
       .command = "tensor",
       .summary = "One tensor with its exact histogram and quantiles",
       .parameters = with_raw({{"bins", Kind::Text, "How many bins; 256 by default"},
                               {"min", Kind::Text, "The histogram's lower edge"},
                               {"max", Kind::Text, "The histogram's upper edge"},
                               {"scale", Kind::Text, "linear, or magnitude for bins of |x| on a logarithmic scale"},
                               {"quantiles", Kind::Text, "Such as 0.1,0.5,0.9"}}),
       .run = tensor},
      {.methods = {"GET"},
       .path = "/v1/models/{id}/tensors/{index}/channels",
       .command = "channels",
       .summary = "Statistics for each index of one axis",
       .parameters = with_raw(channels_parameters()),
       .run = [](const Request& request) { return channels_response(request, requested_values(request)); }},
      {.methods = {"GET"},
       .path = "/v1/models/{id}/tensors/{index}/heatmap.png",
       .command = "heatmap",
       .summary = "A picture of a tensor in which every value counts",
       .parameters = with_raw(heatmap_parameters()),
       .run = [](const Request& request) { return heatmap_response(request, requested_values(request)); }},
  };
}

}  // namespace weighbridge
