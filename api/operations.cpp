#include "api/operation.h"

namespace weighbridge {

// Each feature's folder defines one of these.
std::vector<Operation> report_operations();
std::vector<Operation> values_operations();
std::vector<Operation> inspect_operations();
std::vector<Operation> quantize_operations();
std::vector<Operation> diff_operations();
std::vector<Operation> check_operations();
std::vector<Operation> graph_operations();
std::vector<Operation> catalogue_operations();

const std::vector<Operation>& operations() {
  static const std::vector<Operation> all = [] {
    std::vector<Operation> list;
    for (const auto feature : {report_operations, values_operations, inspect_operations, quantize_operations,
                               diff_operations, check_operations, graph_operations, catalogue_operations}) {
      for (Operation& operation : feature()) list.push_back(std::move(operation));
    }
    return list;
  }();
  return all;
}

}  // namespace weighbridge
