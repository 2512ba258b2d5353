#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "analysis/quantize/measure.h"

namespace weighbridge {

// outcomes[s][t] is what scheme s does to tensor t.
using OutcomeTable = std::vector<std::span<const Outcome>>;

enum class Objective : std::uint8_t {
  Model,    // The squared error of all weights, over the sum of their squares.
  Tensors,  // The same for each tensor, averaged by size: a tensor of small values counts as much as one of large.
};

struct Budget {
  enum class Kind : std::uint8_t { MostBytes, LeastSqnr };
  Kind kind;
  double amount;
};

// A scheme for each tensor.
struct Assignment {
  std::vector<std::uint32_t> schemes;
  Outcome total;
  double relative_squares = 0;  // The objective.
};

struct FrontierPoint {
  std::uint64_t bytes;
  double sqnr_db;
  double relative_squares;
};

struct Plan {
  Assignment chosen;
  std::optional<Assignment> best_single;  // The best way to meet the budget with one scheme, if there is any.
  std::vector<FrontierPoint> frontier;    // From the smallest to the most exact.
};

// Whether a scheme is fit for a tensor, whatever its error.
using Advice = std::function<bool(std::size_t scheme, std::size_t tensor)>;

// Follows `advice` unless that misses the budget or loses to a single scheme. Throws Failure::BadRequest, saying what
// is within reach, when no choice meets the budget.
Plan make_plan(Job& job, const OutcomeTable& outcomes, Budget budget, Objective objective, const Advice& advice);

}  // namespace weighbridge
