#pragma once

#include <set>
#include <string>
#include <vector>

#include "decoders/graph.h"
#include "decoders/tosa/file.h"

namespace weighbridge::tosa {

// Holds nodes against the specification's supported types, and gathers what the model needs of an implementation.
class ProfileCheck {
 public:
  explicit ProfileCheck(const Numbering& numbering) : numbering_(numbering) {}

  // Gives the node its "profiles", or a problem. `types` has the type of each value of its graph, or null.
  void check(const OperatorFacts& facts, const std::vector<const DataType*>& types, Node& node);

  // Files declare a variable by a flag on its tensor, with no operator to check.
  void check(const wire::Block& block);

  // For Model::graph_details.
  Value::Map summary() const;

 private:
  void require(const std::string& profiles, Node& node);

  const Numbering& numbering_;
  std::set<std::string> requirements_;  // In the notation of TypeSupport::profiles.
  std::size_t unchecked_ = 0;
};

}  // namespace weighbridge::tosa
