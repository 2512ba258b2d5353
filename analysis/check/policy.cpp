#include "analysis/check/policy.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "decoders/error.h"

namespace weighbridge {
namespace {

// "incomplete" and "policy" are not here: no policy can make them pass.
const std::vector<std::string_view>& adjustable_rules() {
  static const std::vector<std::string_view> rules = {"nan",
                                                      "infinity",
                                                      "nonfinite-scale",
                                                      "negative-variance",
                                                      "constant-weight",
                                                      "empty-weight",
                                                      "idle-adapter",
                                                      "outlier",
                                                      "saturated-bias",
                                                      "zero-run",
                                                      "dead-channels",
                                                      "identical-tensors",
                                                      "graph",
                                                      "float16-overflow",
                                                      "dtype",
                                                      "size",
                                                      "zero-gain",
                                                      "unchecked",
                                                      "reading"};
  return rules;
}

constexpr std::pair<std::string_view, double Thresholds::*> kThresholds[] = {
    {"outlier_magnitude", &Thresholds::outlier_magnitude},
    {"outlier_ratio", &Thresholds::outlier_ratio},
    {"outlier_error_magnitude", &Thresholds::outlier_error_magnitude},
    {"weight_values", &Thresholds::weight_values},
    {"zero_run_bytes", &Thresholds::zero_run_bytes},
    {"quantized_zero_run_bytes", &Thresholds::quantized_zero_run_bytes},
    {"dead_channel_ratio", &Thresholds::dead_channel_ratio},
};

[[noreturn]] void refuse(std::string_view place, const Value& given, std::string_view wanted) {
  fail(Failure::BadRequest, "the policy's {} is \"{:.200}\", but takes {}", place, to_text(given), wanted);
}

void require_known(std::string_view place, std::string_view name, const std::vector<std::string_view>& valid) {
  if (std::find(valid.begin(), valid.end(), name) != valid.end()) return;
  fail(Failure::BadRequest, "the policy's {} has the unknown name \"{:.200}\"; the valid ones are {}", place, name,
       fmt::join(valid, ", "));
}

const Value::Map& members_of(std::string_view place, const Value& given, const std::vector<std::string_view>& valid) {
  static const Value::Map kNone;
  if (given.is_null()) return kNone;
  if (given.map() == nullptr) refuse(place, given, "an object");
  for (const auto& [name, value] : *given.map()) {
    require_known(place, name, valid);
    if (&given[name] != &value) fail(Failure::BadRequest, "the policy's {} has {} twice", place, name);
  }
  return *given.map();
}

double amount(std::string_view place, const Value& given) {
  const auto number = given.number();
  if (!number || !std::isfinite(*number) || *number < 0) refuse(place, given, "a finite number, 0 or more");
  return *number;
}

// One item needs no list around it.
std::span<const Value> items_of(const Value& given) {
  if (given.is_null()) return {};
  return given.list() != nullptr ? std::span(*given.list()) : std::span(&given, 1);
}

std::vector<std::string> texts_of(std::string_view place, const Value& given) {
  std::vector<std::string> texts;
  for (const Value& item : items_of(given)) {
    if (item.text() == nullptr) refuse(place, item, "text");
    texts.push_back(*item.text());
  }
  return texts;
}

Severity severity_of(std::string_view place, const Value& given, std::string_view wanted) {
  for (const Severity severity : {Severity::Error, Severity::Warning, Severity::Note}) {
    if (given == Value(severity_name(severity))) return severity;
  }
  refuse(place, given, wanted);
}

void read_thresholds(const Value& given, Thresholds& thresholds) {
  std::vector<std::string_view> names;
  for (const auto& [name, field] : kThresholds) names.push_back(name);
  for (const auto& [name, value] : members_of("thresholds", given, names)) {
    thresholds.*kThresholds[std::find(names.begin(), names.end(), name) - names.begin()].second = amount(name, value);
  }
}

void read_limits(const Value& given, Policy& policy) {
  for (const auto& [name, value] :
       members_of("limits", given, {"max_bytes", "max_parameters", "dtypes", "fits_float16"})) {
    if (name == "max_bytes") policy.max_bytes = amount(name, value);
    if (name == "max_parameters") policy.max_parameters = amount(name, value);
    if (name == "dtypes") policy.dtypes = texts_of(name, value);
    if (name == "fits_float16" && !value.flag()) refuse(name, value, "true or false");
    if (name == "fits_float16") policy.fits_float16 = *value.flag();
  }
}

Policy::Ignore ignore_of(const Value& given) {
  if (given.text() != nullptr) return {*given.text()};
  members_of("ignore", given, {"match", "rules"});
  if (given["match"].text() == nullptr) refuse("ignore", given, R"(a glob, or {"match": glob, "rules": [names]})");
  Policy::Ignore ignore{*given["match"].text(), texts_of("ignore", given["rules"])};
  if (ignore.rules.empty() && !given["rules"].is_null())
    refuse("ignore", given, "at least one rule, or no list of rules");
  for (const std::string& rule : ignore.rules) require_known("ignore", rule, adjustable_rules());
  return ignore;
}

}  // namespace

bool Policy::is_off(std::string_view rule) const {
  const auto found = severities.find(rule);
  return found != severities.end() && !found->second;
}

Policy parse_policy(const Value::Map& members) {
  constexpr std::size_t kMostPatterns = 1024;  // Each is tried on every tensor.
  Policy policy;
  read_thresholds(member(members, "thresholds"), policy.thresholds);
  read_limits(member(members, "limits"), policy);
  for (const auto& [rule, value] : members_of("rules", member(members, "rules"), adjustable_rules())) {
    policy.severities[rule] =
        value == Value("off") ? std::nullopt : std::optional(severity_of(rule, value, "error, warning, note or off"));
  }
  for (const Value& item : items_of(member(members, "ignore"))) policy.ignores.push_back(ignore_of(item));
  if (policy.ignores.size() + (policy.dtypes ? policy.dtypes->size() : 0) > kMostPatterns) {
    fail(Failure::BadRequest, "a policy has at most {} patterns", kMostPatterns);
  }
  if (const Value& level = member(members, "fail_on"); !level.is_null())
    policy.fails_on = severity_of("fail_on", level, "error, warning or note");
  return policy;
}

}  // namespace weighbridge
