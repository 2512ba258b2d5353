#pragma once

#include "analysis/diff/verdict.h"

namespace weighbridge::diff {

// A finding about a pair is filed under its tensor in A.
Finding finding_about(const Pair& pair, std::string_view rule, Severity severity, std::string message);

// What the numbers of a pair say. With `has_known_cause`, a large error needs no finding of its own.
void add_pair_findings(const Model& a, const Model& b, const Pair& pair, const Thresholds& thresholds,
                       bool has_known_cause, std::vector<Finding>& findings);

// Whether losing or changing it changes what a layer computes: not a shape, a mask or a constant of a formula.
bool is_layer_weight(const Model& model, const Tensor& tensor);

}  // namespace weighbridge::diff
