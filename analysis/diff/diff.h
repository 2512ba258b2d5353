#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/diff/pair.h"
#include "analysis/finding.h"

namespace weighbridge::diff {

struct Options {
  std::vector<std::string> rules;    // "A_PATTERN=B_PATTERN"
  std::vector<std::string> ignored;  // Globs.

  bool operator==(const Options&) const = default;
};

struct Unpaired {
  std::size_t index;
  bool is_folded;  // Into a weight that the other model has.
};

// A sign of a broken conversion that the numbers of a pair do not show, or the probable cause of those that do.
struct Suspicion {
  std::size_t pair;
  std::string_view rule;
  std::string message;
};

// It borrows from both models.
struct Diff {
  std::vector<Pair> pairs;  // In the order of A.
  std::vector<Unpaired> only_a;
  std::vector<Unpaired> only_b;
  std::vector<Suspicion> suspicions;
};

// Pairs the tensors of two models and measures each pair. Throws Failure::BadRequest for a rule that pairs nothing.
Diff diff_models(Job& job, const Model& a, const Model& b, const Options& options);

}  // namespace weighbridge::diff
