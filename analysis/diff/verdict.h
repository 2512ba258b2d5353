#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/diff/diff.h"

namespace weighbridge::diff {

struct Thresholds {
  enum class Unpaired : std::uint8_t {
    Weights,  // A weight of A that B lacks fails.
    Allow,
    Fail,  // Anything that one side lacks does.
  };

  std::optional<double> min_sqnr_db;  // Instead of what the stored types explain.
  Unpaired unpaired = Unpaired::Weights;
};

struct Judgement {
  bool passed = true;
  bool is_identical = false;
  std::vector<Finding> findings;  // Errors first, and those in the order of `worst_first`.
  std::vector<bool> pair_fails;   // For each pair.
  std::vector<std::size_t> worst_first;
  Comparison overall;
  std::size_t identical_pairs = 0;
  std::size_t failed_pairs = 0;
  std::string summary;  // One line.
};

Judgement judge(Job& job, const Model& a, const Model& b, const Diff& diff, const Thresholds& thresholds);

// A float graph has zero points only because its operators ask for them, so they are not held against real ones.
bool is_placeholder(const Pair& pair);

// The least SQNR that the types of a measured pair explain.
double explained_sqnr_db(const Measurement& measured);

// A pair's error in steps of the side that is quantized more coarsely.
struct ErrorInSteps {
  Which side;
  double rms;
  double largest;
};
std::optional<ErrorInSteps> error_in_steps(const Pair& pair);

// The worst of a pair's unexplained channels as NumPy indexes it on one side, such as "5,:".
std::string worst_channel_slice(const Pair& pair, Which side);

}  // namespace weighbridge::diff
