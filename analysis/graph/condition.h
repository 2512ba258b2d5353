#pragma once

#include "analysis/graph/rule.h"
#include "analysis/graph/steps.h"
#include "decoders/graph.h"

namespace weighbridge {

inline constexpr std::string_view kActivationParameter = "act.type";

// A node's built-in activation as rules see it: in lower case, and "none" without one.
std::string activation_parameter(const Node& node);

// Whether an Or, And or Comp holds for the node's attributes.
bool holds(const Syntax& condition, const Node& node, StepBudget& steps);

}  // namespace weighbridge
