#include "api/report/totals.h"

#include "analysis/statistics.h"

namespace weighbridge {

Totals totals_of(const Model& model, std::span<const Moments> statistics) {
  Totals totals{.parameters = parameter_count(model)};
  for (std::size_t index = 0; index < model.tensors.size(); ++index) {
    const Tensor& tensor = model.tensors[index];
    if (!tensor.unavailable.empty()) ++totals.unavailable;
    if (!tensor.derived_from.empty()) continue;
    for (Totals::Sizes* sizes : {&totals.stored, &totals.by_dtype[tensor.dtype]}) {
      ++sizes->tensors;
      sizes->values += tensor.count;
      sizes->bytes += tensor.alias_of || tensor.role == Role::Alias ? 0 : tensor.bytes;
    }
    totals.zeros += statistics[index].zeros;
    totals.nan += statistics[index].nan;
    totals.inf += statistics[index].inf;
  }
  return totals;
}

}  // namespace weighbridge
