#include "analysis/diff/verdict.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "analysis/diff/naming.h"
#include "analysis/diff/pair_findings.h"
#include "analysis/reader.h"
#include "decoders/roles.h"

namespace weighbridge::diff {
namespace {

constexpr std::uint64_t kLargestBias = 1 << 16;

// A finding's index is always one of A.
Finding finding_on(Which side, const Model& model, std::size_t index, std::string_view rule, Severity severity,
                   std::string message) {
  return {std::string(rule), severity, std::move(message), model.tensors[index].name,
          side == Which::A ? std::optional(index) : std::nullopt};
}

void add_unread(Which side, const Model& model, std::span<const std::size_t> compared, std::vector<Finding>& findings) {
  for (const std::string& part : model.missing) {
    findings.push_back({"unavailable", Severity::Error, fmt::format("{} is not complete: {}", letter(side), part)});
  }
  for (const std::size_t index : compared) {
    const std::string& reason = model.tensors[index].unavailable;
    if (reason.empty()) continue;
    findings.push_back(finding_on(side, model, index, "unavailable", Severity::Error,
                                  fmt::format("It cannot be read in {}: {}", letter(side), reason)));
  }
  const std::size_t texts = std::count_if(model.tensors.begin(), model.tensors.end(), [](const Tensor& tensor) {
    return !tensor.values && tensor.unavailable.empty();
  });
  if (texts > 0)
    findings.push_back({"text", Severity::Note,
                        fmt::format("{} has {} of text, which is not compared.", letter(side),
                                    counted(std::to_string(texts), "tensor"))});
}

// Adding zeros or multiplying by ones changes nothing.
bool is_neutral(const Tensor& tensor) {
  if (tensor.count > kLargestBias) return false;
  const std::vector<float> values = all_values(*tensor.values);
  const bool is_gain = values.front() == 1 && squeezed(tensor.shape).size() <= 1 && !mentions(tensor.name, {"bias"});
  return std::all_of(values.begin(), values.end(), [&](float value) { return value == (is_gain ? 1.0F : 0.0F); });
}

// Empty when its absence needs no word: a shape, a mask, a counter, a folded normalization, a neutral vector.
std::optional<Severity> severity_of_absence(Which side, const Model& model, const Unpaired& unpaired,
                                            const std::set<std::uint64_t>& sizes_gained) {
  const Tensor& tensor = model.tensors[unpaired.index];
  if (unpaired.is_folded || !tensor.values || !is_layer_weight(model, tensor) || is_neutral(tensor))
    return std::nullopt;
  // Exporters leave out the heads that a task does not use, and may turn a normalization into a product and a sum.
  const bool is_unused_head = mentions(tensor.name, {"pooler.", "cls.predictions.", "cls.seq_relationship."});
  const bool may_be_rewritten = sizes_gained.contains(tensor.count) &&
                                mentions(tensor.name, {"bn", "running_", "moving_", "batch_norm", "BatchNorm"});
  return side == Which::B || is_unused_head || may_be_rewritten || tensor.count == 1 ? Severity::Warning
                                                                                     : Severity::Error;
}

void add_unpaired(const Model& a, const Model& b, const Diff& diff, Thresholds::Unpaired policy,
                  std::vector<Finding>& findings) {
  if (policy == Thresholds::Unpaired::Allow) return;
  std::set<std::uint64_t> sizes_gained;
  for (const Unpaired& unpaired : diff.only_b) sizes_gained.insert(b.tensors[unpaired.index].count);
  for (const Which side : {Which::A, Which::B}) {
    const Model& model = side == Which::A ? a : b;
    for (const Unpaired& unpaired : side == Which::A ? diff.only_a : diff.only_b) {
      const auto severity = policy == Thresholds::Unpaired::Fail
                                ? Severity::Error
                                : severity_of_absence(side, model, unpaired, sizes_gained);
      if (!severity) continue;
      const Tensor& tensor = model.tensors[unpaired.index];
      findings.push_back(
          finding_on(side, model, unpaired.index, "unpaired", *severity,
                     fmt::format("Only {} has this {} {}: nothing in {} has its name or its values.", letter(side),
                                 tensor.dtype, to_text(tensor.shape), letter(opposite(side)))));
    }
  }
}

std::vector<std::size_t> compared_tensors(const Diff& diff, Which side) {
  std::vector<std::size_t> indices;
  for (const Pair& pair : diff.pairs) indices.push_back(pair.operand(side).index);
  for (const Unpaired& unpaired : side == Which::A ? diff.only_a : diff.only_b) indices.push_back(unpaired.index);
  return indices;
}

// What the totals and the order of the pairs need to know of one.
struct Standing {
  bool fails;
  bool is_identical;
  bool is_trained;
  bool counts_overall;  // A mask of -1e38 or a table of indices would drown the weights.
  double sqnr_db;
};

Standing standing_of(const Model& a, const Pair& pair, std::span<const Finding> findings) {
  const Tensor& tensor = *pair.a.tensor;
  const bool has_sqnr = pair.measured && pair.measured->error.nonfinite_changed == 0;
  return {.fails = !pair.measured || std::ranges::count(findings, Severity::Error, &Finding::severity) > 0,
          .is_identical = pair.is_identical(),
          .is_trained = tensor.alias_of || is_trained(a, tensor),
          .counts_overall = pair.measured && is_layer_weight(a, tensor),
          .sqnr_db = has_sqnr ? pair.measured->error.sqnr_db() : -std::numeric_limits<double>::infinity()};
}

void judge_pairs(Job& job, const Model& a, const Model& b, const Diff& diff, const Thresholds& thresholds,
                 Judgement& result) {
  const std::size_t count = diff.pairs.size();
  std::vector<std::vector<Finding>> of_pair(count);
  for (const Suspicion& suspicion : diff.suspicions) {
    of_pair[suspicion.pair].push_back(
        finding_about(diff.pairs[suspicion.pair], suspicion.rule, Severity::Error, suspicion.message));
  }
  std::vector<Standing> standings(count);
  for_each_pair(job, count, [&](std::size_t index) {
    add_pair_findings(a, b, diff.pairs[index], thresholds, !of_pair[index].empty(), of_pair[index]);
    standings[index] = standing_of(a, diff.pairs[index], of_pair[index]);
  });
  for (std::size_t index = 0; index < count; ++index) {
    const Standing& standing = standings[index];
    result.pair_fails.push_back(standing.fails);
    result.failed_pairs += standing.fails ? 1 : 0;
    result.identical_pairs += standing.is_identical ? 1 : 0;
    if (standing.counts_overall) result.overall.merge(diff.pairs[index].measured->error);
  }
  result.worst_first.resize(count);
  std::iota(result.worst_first.begin(), result.worst_first.end(), 0);
  std::ranges::stable_sort(result.worst_first, {}, [&](std::size_t index) {
    return std::tuple(!standings[index].fails, !standings[index].is_trained, standings[index].sqnr_db);
  });
  for (const std::size_t index : result.worst_first) {
    std::move(of_pair[index].begin(), of_pair[index].end(), std::back_inserter(result.findings));
  }
}

// Unrelated models may still share a few names, such as conv1.weight, and gains near 1 under them.
bool have_nothing_in_common(const Diff& diff) {
  const auto may_be_related = [](const Pair& pair) {
    if (!pair.measured) return !pair.a.tensor->values || !pair.b.tensor->values;
    if (pair.has_weak_evidence) return false;
    return pair.measured->is_explained() || (pair.a.tensor->shape.size() > 1 && pair.measured->error.cosine() > 0.5);
  };
  if (diff.pairs.empty()) return !diff.only_a.empty() || !diff.only_b.empty();
  return diff.pairs.size() < std::min(diff.only_a.size(), diff.only_b.size()) &&
         std::none_of(diff.pairs.begin(), diff.pairs.end(), may_be_related);
}

std::string summary_of(const Diff& diff, const Judgement& result) {
  const std::string pairs = counted(std::to_string(diff.pairs.size()), "pair");
  if (result.is_identical && diff.pairs.empty()) return "Nothing to compare: neither model has a tensor of numbers.";
  if (result.is_identical) return fmt::format("Identical: {}.", pairs);
  std::string text =
      result.passed ? fmt::format("Passed: {}", pairs) : fmt::format("Failed: {} of {}", result.failed_pairs, pairs);
  if (!result.passed && result.failed_pairs == 0) text = fmt::format("Failed: tensors are lost or unread; {}", pairs);
  if (result.identical_pairs > 0) text += fmt::format(", {} identical", result.identical_pairs);
  if (result.overall.changed > 0) text += fmt::format(", SQNR {:.1f} dB overall", result.overall.sqnr_db());
  if (!diff.only_a.empty()) text += fmt::format(", {} only in A", diff.only_a.size());
  if (!diff.only_b.empty()) text += fmt::format(", {} only in B", diff.only_b.size());
  return text + ".";
}

}  // namespace

Judgement judge(Job& job, const Model& a, const Model& b, const Diff& diff, const Thresholds& thresholds) {
  Judgement result;
  for (const Which side : {Which::A, Which::B})
    add_unread(side, side == Which::A ? a : b, compared_tensors(diff, side), result.findings);
  const bool is_all_paired = diff.only_a.empty() && diff.only_b.empty();
  const bool is_unrelated = have_nothing_in_common(diff);
  if (is_unrelated) {
    result.findings.push_back({"nothing-in-common", Severity::Error,
                               "The two models have nothing in common: no weight of one is like any of the other."});
  }
  judge_pairs(job, a, b, diff, thresholds, result);
  if (!is_unrelated) add_unpaired(a, b, diff, thresholds.unpaired, result.findings);
  std::stable_sort(result.findings.begin(), result.findings.end(),
                   [](const Finding& x, const Finding& y) { return x.severity < y.severity; });
  result.passed = result.findings.empty() || result.findings.front().severity != Severity::Error;
  result.is_identical = result.passed && is_all_paired && result.identical_pairs == diff.pairs.size();
  result.summary = is_unrelated ? "Failed: the two models have nothing in common." : summary_of(diff, result);
  return result;
}

}  // namespace weighbridge::diff
