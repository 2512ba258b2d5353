// What differs between two models besides their tensors.
#pragma once

#include <string>
#include <vector>

#include "decoders/model.h"

namespace weighbridge::diff {

struct Change {
  std::string name;
  Value a;  // Null where a side does not have it.
  Value b;
};

// By dotted key. Formats have keys of their own, so across formats only those that both have are compared.
std::vector<Change> metadata_changes(const Model& a, const Model& b);

// How often each type of operator occurs, where that differs. Empty unless both models have a graph.
std::vector<Change> operator_changes(const Model& a, const Model& b);

}  // namespace weighbridge::diff
