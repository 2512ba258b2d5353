#pragma once

#include <set>
#include <string>
#include <vector>

#include "analysis/graph/rule.h"
#include "analysis/graph/tokens.h"
#include "analysis/job.h"
#include "decoders/graph.h"

namespace weighbridge {

struct FuseOptions {
  Scope format{"fp32", "nchw"};
  std::set<std::string> custom_types;  // Implemented by the caller: never absorbed, and shown as Custom.
};

struct RuleResult {
  enum class Status : std::uint8_t { Success, OutOfScope, Failure };

  RuleText source;
  Rule rule;
  Status status = Status::Success;
  std::uint64_t fusions = 0;

  std::string_view status_name() const;
  // Of the syntax error, in the text that the rule came from. Both count from 1, the column in bytes.
  std::pair<std::size_t, std::size_t> line_and_column() const;
};

// Applies each rule that succeeds, in order, with one pass over each graph. A fused node lists what it absorbed in
// its details, as "members".
std::vector<RuleResult> fuse_graphs(std::vector<Graph>& graphs, std::vector<RuleText> rules, const FuseOptions& options,
                                    const Job& job);

}  // namespace weighbridge
