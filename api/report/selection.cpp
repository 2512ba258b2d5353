#include "api/report/selection.h"

#include <algorithm>
#include <cmath>
#include <span>

#include <fmt/format.h>

#include "analysis/names.h"

namespace weighbridge {
namespace {

constexpr double kAbsent = std::numeric_limits<double>::quiet_NaN();

struct NumericKey {
  std::string_view name;
  double (*of)(const Tensor& tensor, const Moments& moments);
};

template <double (Moments::*kStatistic)() const>
double statistic(const Tensor& /*tensor*/, const Moments& moments) {
  return moments.finite > 0 ? (moments.*kStatistic)() : kAbsent;
}

template <Exact Moments::*kBound>
double bound(const Tensor& /*tensor*/, const Moments& moments) {
  return moments.finite > 0 ? static_cast<double>(moments.*kBound) : kAbsent;
}

template <std::uint64_t Moments::*kCount>
double counted(const Tensor& tensor, const Moments& moments) {
  return tensor.values ? static_cast<double>(moments.*kCount) : kAbsent;
}

constexpr NumericKey kNumericKeys[] = {
    {"count", [](const Tensor& tensor, const Moments&) { return static_cast<double>(tensor.count); }},
    {"bytes", [](const Tensor& tensor, const Moments&) { return static_cast<double>(tensor.bytes); }},
    {"min", bound<&Moments::min>},
    {"max", bound<&Moments::max>},
    {"absmax", statistic<&Moments::largest_magnitude>},
    {"mean", statistic<&Moments::mean>},
    {"std", statistic<&Moments::std>},
    {"rms", statistic<&Moments::rms>},
    {"zeros", counted<&Moments::zeros>},
    {"nan", counted<&Moments::nan>},
    {"inf", counted<&Moments::inf>},
};

const NumericKey& numeric_key(std::string_view name) {
  std::vector<std::string_view> names = {"index", "name", "dtype"};
  for (const NumericKey& key : kNumericKeys) {
    if (key.name == name) return key;
    names.push_back(key.name);
  }
  fail(Failure::BadRequest, "sort is \"{:.200}\", but takes one of {}, with - in front for descending", name,
       fmt::join(names, ", "));
}

// Equal keys keep the file's order, and tensors without the key come last either way.
void sort_tensors(std::vector<std::size_t>& indices, std::string_view order, const Request& request) {
  const std::vector<Tensor>& tensors = request.model->model().tensors;
  const bool descends = order.starts_with('-');
  const std::string_view name = order.substr(descends ? 1 : 0);
  if (name == "index") {
    if (descends) std::reverse(indices.begin(), indices.end());
  } else if (name == "name" || name == "dtype") {
    const auto text = name == "name" ? &Tensor::name : &Tensor::dtype;
    std::stable_sort(indices.begin(), indices.end(), [&](std::size_t a, std::size_t b) {
      return is_naturally_before(tensors[descends ? b : a].*text, tensors[descends ? a : b].*text);
    });
  } else {
    const NumericKey& key = numeric_key(name);
    const std::vector<Moments>& statistics = request.model->statistics(request.job);
    std::vector<double> ranks(tensors.size());
    for (const std::size_t index : indices) {
      const double value = key.of(tensors[index], statistics[index]);
      ranks[index] = std::isnan(value) ? INFINITY : descends ? -value : value;
    }
    std::stable_sort(indices.begin(), indices.end(), [&](std::size_t a, std::size_t b) { return ranks[a] < ranks[b]; });
  }
}

}  // namespace

std::vector<Parameter> selection_parameters() {
  using Kind = Parameter::Kind;
  return {{"match", Kind::Text, "Only tensors whose name matches this glob"},
          {"sort", Kind::Text,
           "index, name, dtype, count, bytes, min, max, absmax, mean, std, rms, zeros, nan or inf; -KEY descends"},
          {"offset", Kind::Text, "Skip this many tensors"},
          {"limit", Kind::Text, "List at most this many tensors"}};
}

Selection selected_tensors(const Request& request) {
  const std::vector<Tensor>& tensors = request.model->model().tensors;
  const std::string glob = request.parameters.text("match").value_or("");
  const auto offset = static_cast<std::size_t>(request.parameters.integer("offset", 0, INT64_MAX).value_or(0));
  const auto limit = static_cast<std::size_t>(request.parameters.integer("limit", 0, INT64_MAX).value_or(INT64_MAX));
  std::vector<std::size_t> indices;
  for (std::size_t index = 0; index < tensors.size(); ++index) {
    if (glob.empty() || matches_glob(glob, tensors[index])) indices.push_back(index);
  }
  if (const auto order = request.parameters.text("sort"); order && !order->empty())
    sort_tensors(indices, *order, request);
  const std::span<const std::size_t> rest = std::span(indices).subspan(std::min(offset, indices.size()));
  const auto page = rest.first(std::min(limit, rest.size()));
  return {indices.size(), {page.begin(), page.end()}};
}

}  // namespace weighbridge
