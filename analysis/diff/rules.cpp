// The user's rules: "A_PATTERN=B_PATTERN", where each * of B's stands for what the same * of A's matched.
#include <algorithm>

#include "analysis/diff/pairing.h"

namespace weighbridge::diff {
namespace {

constexpr std::size_t kMostRules = 1024;

// The text around the stars.
std::vector<std::string_view> literals_of(std::string_view pattern) {
  std::vector<std::string_view> literals;
  for (std::size_t star; (star = pattern.find('*')) != std::string_view::npos; pattern.remove_prefix(star + 1)) {
    literals.push_back(pattern.substr(0, star));
  }
  literals.push_back(pattern);
  return literals;
}

// Each star but the last takes as little as it can. Empty when `name` does not match.
std::string renamed(std::string_view name, std::span<const std::string_view> from,
                    std::span<const std::string_view> to) {
  if (!name.starts_with(from.front())) return "";
  name.remove_prefix(from.front().size());
  std::string result(to.front());
  for (std::size_t i = 1; i < from.size(); ++i) {
    const bool is_last = i + 1 == from.size();
    const std::size_t end = is_last ? name.rfind(from[i]) : name.find(from[i]);
    if (end == std::string_view::npos) return "";
    result.append(name.substr(0, end)).append(to[i]);
    name.remove_prefix(end + from[i].size());
  }
  return name.empty() ? result : "";
}

void apply_rule(Pairing& pairing, std::string_view rule) {
  const std::size_t sign = rule.find('=');
  const auto from = literals_of(rule.substr(0, sign));
  const auto to = literals_of(rule.substr(sign + 1));
  if (sign == std::string_view::npos || from.size() != to.size()) {
    fail(Failure::BadRequest,
         "the rule \"{:.200}\" must be a name in A, \"=\" and a name in B, with as many * in the one as in the other",
         rule);
  }
  const auto proposals = pairing.with_equal_keys(MatchedBy::Rule, [&](Which side, const Tensor& tensor) {
    return side == Which::A ? renamed(own_name(tensor), from, to) : own_name(tensor);
  });
  if (proposals.empty()) {
    fail(Failure::BadRequest, "the rule \"{:.200}\" pairs nothing: check it against the names in both models", rule);
  }
  for (const auto& proposal : proposals) pairing.add(proposal);
}

}  // namespace

void pair_by_rules(Pairing& pairing, std::span<const std::string> rules) {
  if (rules.size() > kMostRules) {
    fail(Failure::OverLimit, "{} rules are given, and at most {} are taken: use * to merge them", rules.size(),
         kMostRules);
  }
  for (const std::string& rule : rules) apply_rule(pairing, rule);
}

}  // namespace weighbridge::diff
