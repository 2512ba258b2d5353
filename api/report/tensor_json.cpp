#include "api/report/tensor_json.h"

#include "api/inspect/distribution_output.h"
#include "api/json_array.h"
#include "api/text.h"

namespace weighbridge {
namespace {

// A shared scalar can have a use in every node. The graph lists them all.
constexpr std::size_t kMostUsesListed = 64;

void write_uses(JsonWriter& json, const Model& model, const Tensor& tensor) {
  json.key("used_by").begin_array();
  for (const Use& use : std::span(tensor.used_by).first(std::min(tensor.used_by.size(), kMostUsesListed))) {
    const Node& node = model.graphs[use.graph].nodes[use.node];
    json.begin_object().field("node", node.name).field("operator", node.type).field("port", node.inputs[use.port].name);
    json.field("graph", use.graph).field("node_index", use.node).end_object();
  }
  json.end_array();
  if (tensor.used_by.size() > kMostUsesListed) json.field("uses", tensor.used_by.size());
}

}  // namespace

void write_element(JsonWriter& json, const View& view, Exact value) {
  if (view.integral) {
    value < 0 ? json.value(static_cast<std::int64_t>(value)) : json.value(static_cast<std::uint64_t>(value));
  } else {
    view.lane == Lane::Float32 ? json.value(static_cast<float>(value)) : json.value(static_cast<double>(value));
  }
}

std::string element_text(const View& view, Exact value) {
  constexpr Exact kLongestInteger = 1e10;
  if (view.integral && value > -kLongestInteger && value < kLongestInteger)
    return std::to_string(static_cast<std::int64_t>(value));
  return short_number(static_cast<double>(value));
}

std::vector<std::string> statistics_cells(const View& view, const Moments& moments) {
  if (moments.finite == 0) return {"-", "-", "-", "-"};
  return {element_text(view, moments.min + 0), element_text(view, moments.max + 0), short_number(moments.mean()),
          short_number(moments.std())};
}

void write_statistics(JsonWriter& json, const View& view, const Moments& moments) {
  if (moments.finite == 0) {
    for (const std::string_view name : {"min", "max", "mean", "std", "rms"}) json.key(name).null();
  } else {
    // Adding zero turns -0 into 0: which of the two is "less" would otherwise depend on their order.
    write_element(json.key("min"), view, moments.min + 0);
    write_element(json.key("max"), view, moments.max + 0);
    json.field("mean", moments.mean()).field("std", moments.std()).field("rms", moments.rms());
  }
  json.field("zeros", moments.zeros).field("nan", moments.nan).field("inf", moments.inf);
}

void write_tensor(JsonWriter& json, const Model& model, std::size_t index, const Moments& moments) {
  const Tensor& tensor = model.tensors[index];
  json.field("index", index).field("name", tensor.name).field("dtype", tensor.dtype).field("shape", tensor.shape);
  json.field("count", tensor.count).field("bytes", tensor.bytes).field("role", role_name(*tensor.role));
  json.field("quantization", tensor.quantization);
  if (tensor.alias_of) json.field("alias_of", *tensor.alias_of);
  if (!tensor.derived_from.empty())
    json.field("derived_from", tensor.derived_from).field("logical_name", tensor.logical_name);
  if (!model.graphs.empty()) write_uses(json, model, tensor);
  if (!tensor.unavailable.empty()) json.field("unavailable", tensor.unavailable);
  if (tensor.values) {
    write_statistics(json.key("stats").begin_object(), *tensor.values, moments);
    json.end_object();
  } else {
    json.key("stats").null();
  }
}

void write_tensors(JsonWriter& json, const Request& request, const std::vector<std::size_t>& indices,
                   const Distributions& distributions) {
  const Model& model = request.model->model();
  const std::vector<Moments>& statistics = request.model->statistics(request.job);
  const DistributionSpec spec;
  write_array(json, request.job, indices.size(), [&](JsonWriter& item, std::size_t i) {
    write_tensor(item.begin_object(), model, indices[i], statistics[indices[i]]);
    if (!distributions.empty()) {
      item.key("distribution");
      distributions[i] ? write_distribution(item, *model.tensors[indices[i]].values, *distributions[i], spec)
                       : void(item.null());
    }
    item.end_object();
  });
}

}  // namespace weighbridge
