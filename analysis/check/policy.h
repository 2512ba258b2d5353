#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/finding.h"
#include "decoders/value.h"

namespace weighbridge {

// docs/check.md gives the evidence for each default.
struct Thresholds {
  double outlier_magnitude = 1e3;
  double outlier_ratio = 1e3;  // To the 99th percentile of the magnitudes above zero.
  double outlier_error_magnitude = 1e6;
  double weight_values = 256;  // A smaller tensor may be constant, and has no channels worth a note.
  double zero_run_bytes = 4096;
  double quantized_zero_run_bytes = 32768;
  double dead_channel_ratio = 1e-6;
};

struct Policy {
  struct Ignore {
    std::string match;
    std::vector<std::string> rules;  // Empty for all.
  };

  Thresholds thresholds;
  std::map<std::string, std::optional<Severity>, std::less<>> severities;  // None turns a rule off.
  std::vector<Ignore> ignores;
  Severity fails_on = Severity::Error;

  std::optional<double> max_bytes;
  std::optional<double> max_parameters;
  std::optional<std::vector<std::string>> dtypes;  // Globs.
  bool fits_float16 = false;

  bool is_off(std::string_view rule) const;
};

// From the members "thresholds", "rules", "ignore", "limits" and "fail_on"; others are left to the caller.
// Throws Failure::BadRequest for anything inside those that it does not know.
Policy parse_policy(const Value::Map& members);

}  // namespace weighbridge
