#include "analysis/check/check.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include <fmt/format.h>

#include "analysis/check/purpose.h"
#include "analysis/check/tensor_rules.h"
#include "analysis/graph/wiring.h"
#include "analysis/names.h"
#include "analysis/statistics.h"
#include "analysis/task_graph.h"
#include "decoders/error.h"
#include "decoders/roles.h"

namespace weighbridge {
namespace {

using Findings = std::vector<Finding>;

constexpr std::size_t kMostGraphProblems = 100;

void check_completeness(const Model& model, Findings& findings) {
  for (const std::string& missing : model.missing) findings.push_back({"incomplete", Severity::Error, missing});
  for (std::size_t index = 0; index < model.tensors.size(); ++index) {
    const Tensor& tensor = model.tensors[index];
    if (tensor.unavailable.empty()) continue;
    findings.push_back({"incomplete", Severity::Error,
                        "it cannot be read, so it was not checked: " + tensor.unavailable, tensor.name, index});
  }
}

// A pass must not be taken to cover what was never seen.
void check_coverage(const Model& model, Findings& findings) {
  for (const std::string& warning : model.warnings) findings.push_back({"reading", Severity::Note, warning});
  const auto is_weight = [](const Tensor& tensor) { return tensor.role == Role::Weight; };
  if (std::any_of(model.tensors.begin(), model.tensors.end(), is_weight)) return;
  findings.push_back({"unchecked", model.tensors.empty() ? Severity::Warning : Severity::Note,
                      "no tensor of this model is a weight, so the verdict says nothing about what it has learned"});
}

std::string graph_fault(const Model& model) {
  try {
    refuse_cycles(model.graphs);
  } catch (const Error& error) {
    return error.what();
  }
  return model.graph_error;
}

void check_graphs(const Model& model, Findings& findings) {
  if (const std::string fault = graph_fault(model); !fault.empty())
    findings.push_back({"graph", Severity::Warning, "the graph cannot be read: " + fault});
  std::size_t problems = 0;
  for (const Graph& graph : model.graphs) {
    for (const Node& node : graph.nodes) {
      if (node.problems.empty() || ++problems > kMostGraphProblems) continue;
      findings.push_back({"graph", Severity::Note,
                          fmt::format("node {} ({}): {}", node.name, node.type, fmt::join(node.problems, "; "))});
    }
  }
}

void check_limits(const Model& model, std::uint64_t file_bytes, const Policy& policy, Findings& findings) {
  const auto limit = [&](std::string_view what, std::uint64_t amount, std::optional<double> most) {
    if (!most || static_cast<double>(amount) <= *most) return;
    findings.push_back({"size", Severity::Error,
                        fmt::format("the model has {} {}, and the policy allows {:.0f}", amount, what, *most)});
  };
  limit("bytes", file_bytes, policy.max_bytes);
  limit("parameters", parameter_count(model), policy.max_parameters);
  for (std::size_t index = 0; policy.dtypes && index < model.tensors.size(); ++index) {
    const Tensor& tensor = model.tensors[index];
    const auto allows = [&](const std::string& glob) { return matches_glob(glob, tensor.dtype); };
    if (!is_trained(model, tensor) || std::any_of(policy.dtypes->begin(), policy.dtypes->end(), allows)) continue;
    findings.push_back(
        {"dtype", Severity::Error,
         fmt::format("its type is {}, and the policy allows only {}", tensor.dtype, fmt::join(*policy.dtypes, ", ")),
         tensor.name, index});
  }
}

void check_adapter(const Model& model, std::span<const Moments> statistics, Findings& findings) {
  std::vector<std::size_t> factors;
  for (std::size_t index = 0; index < model.tensors.size(); ++index) {
    if (model.tensors[index].role != Role::Weight || !is_adapter_output(model.tensors[index])) continue;
    if (statistics[index].zeros < model.tensors[index].count) return;
    factors.push_back(index);
  }
  if (factors.empty()) return;
  findings.push_back(
      {"idle-adapter", Severity::Warning,
       fmt::format(
           "the second factor of all {} LoRA layers is zero, so the adapter changes nothing: it was saved untrained",
           factors.size()),
       model.tensors[factors.front()].name, factors.front()});
}

// Equal tensors have equal moments, so sorting by those brings them together.
void check_twins(const Model& model, std::span<const Moments> statistics, std::span<const Purpose> purposes,
                 const Policy& policy, Findings& findings) {
  struct Weight {
    double spread;  // It settles nearly every comparison without a look at the tensor.
    std::size_t index;
  };
  std::vector<Weight> weights;
  for (std::size_t index = 0; index < model.tensors.size(); ++index) {
    const Tensor& tensor = model.tensors[index];
    const bool is_large = static_cast<double>(tensor.count) >= policy.thresholds.weight_values;
    if (tensor.role != Role::Weight || !is_large || !(statistics[index].min < statistics[index].max)) continue;
    if (purposes[index] == Purpose::Matrix && views::storage_of(*tensor.values) != nullptr)
      weights.push_back({static_cast<double>(statistics[index].squared_deviations), index});
  }
  const auto key = [&](std::size_t index) {
    return std::tie(statistics[index].squared_deviations, statistics[index].offset, model.tensors[index].shape,
                    model.tensors[index].dtype);
  };
  const auto bytes = [&](std::size_t index) { return views::storage_of(*model.tensors[index].values)->bytes.text(); };
  std::stable_sort(weights.begin(), weights.end(), [&](const Weight& a, const Weight& b) {
    return a.spread != b.spread ? a.spread < b.spread : key(a.index) < key(b.index);
  });
  for (std::size_t first = 0, next = 1; next < weights.size(); ++next) {
    const std::size_t original = weights[first].index;
    const std::size_t copy = weights[next].index;
    if (weights[first].spread != weights[next].spread || key(original) != key(copy) || bytes(original) != bytes(copy)) {
      first = next;
      continue;
    }
    findings.push_back(
        {"identical-tensors", Severity::Note,
         fmt::format("it is a copy of {}: tied on purpose, or written twice by mistake", model.tensors[original].name),
         model.tensors[copy].name, copy});
  }
}

bool is_ignored(const Finding& finding, const Model& model, const Policy& policy) {
  if (!finding.index || finding.rule == "incomplete") return false;
  return std::any_of(policy.ignores.begin(), policy.ignores.end(), [&](const Policy::Ignore& ignore) {
    const bool covers_rule =
        ignore.rules.empty() || std::count(ignore.rules.begin(), ignore.rules.end(), finding.rule) > 0;
    return covers_rule && matches_glob(ignore.match, model.tensors[*finding.index]);
  });
}

// A pattern that has gone stale would otherwise go unnoticed.
void check_patterns(const Model& model, const Policy& policy, Findings& findings) {
  for (const Policy::Ignore& ignore : policy.ignores) {
    const auto matches = [&](const Tensor& tensor) { return matches_glob(ignore.match, tensor); };
    if (std::any_of(model.tensors.begin(), model.tensors.end(), matches)) continue;
    findings.push_back({"policy", Severity::Error,
                        fmt::format("the pattern \"{}\" matches no tensor: correct it or remove it", ignore.match)});
  }
}

// For each tensor, the one whose shape and name tell its purpose: for packed codes, the weight that they give.
std::vector<std::size_t> meanings_of(const Model& model) {
  std::vector<std::size_t> meanings(model.tensors.size());
  std::iota(meanings.begin(), meanings.end(), 0);
  for (std::size_t index = 0; index < model.tensors.size(); ++index) {
    const Tensor& tensor = model.tensors[index];
    if (tensor.values && !tensor.derived_from.empty()) meanings[tensor.derived_from.front()] = index;
  }
  return meanings;
}

}  // namespace

CheckResult check_model(Job& job, const Model& model, std::span<const Moments> statistics, std::uint64_t file_bytes,
                        const Policy& policy) {
  std::vector<Findings> by_tensor(model.tensors.size());
  std::vector<Purpose> purposes(model.tensors.size(), Purpose::Unknown);
  const std::vector<std::size_t> meanings = meanings_of(model);
  run_in_parallel(job, model.tensors.size(), [&](std::size_t index) {
    if (!model.tensors[index].values) return;
    purposes[index] = purpose_of(model, model.tensors[meanings[index]]);
    by_tensor[index] = check_tensor(job, model, index, purposes[index], statistics, policy);
  });
  Findings findings;
  check_patterns(model, policy, findings);
  check_completeness(model, findings);
  check_coverage(model, findings);
  check_limits(model, file_bytes, policy, findings);
  for (Findings& found : by_tensor) std::move(found.begin(), found.end(), std::back_inserter(findings));
  check_adapter(model, statistics, findings);
  check_twins(model, statistics, purposes, policy, findings);
  check_graphs(model, findings);

  std::erase_if(findings, [&](const Finding& finding) { return policy.is_off(finding.rule); });
  const std::size_t ignored =
      std::erase_if(findings, [&](const Finding& finding) { return is_ignored(finding, model, policy); });
  for (Finding& finding : findings) {
    if (const auto set = policy.severities.find(finding.rule); set != policy.severities.end())
      finding.severity = *set->second;
  }
  std::stable_sort(findings.begin(), findings.end(), [](const Finding& a, const Finding& b) {
    return std::tie(a.severity, a.index) < std::tie(b.severity, b.index);
  });
  const bool passed = findings.empty() || findings.front().severity > policy.fails_on;
  return {passed, std::move(findings), ignored};
}

}  // namespace weighbridge
