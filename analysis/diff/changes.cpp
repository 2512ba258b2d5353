#include "analysis/diff/changes.h"

#include <map>

#include "analysis/graph/summary.h"

namespace weighbridge::diff {
namespace {

using Entries = std::map<std::string, Value>;

// One level only: a long key above many short ones would be copied for each.
Entries flattened(const Value::Map& metadata) {
  constexpr std::size_t kLongestPrefix = 64;
  Entries entries;
  for (const auto& [key, value] : metadata) {
    if (value.map() == nullptr || key.size() > kLongestPrefix) {
      entries.emplace(key, value);
      continue;
    }
    for (const auto& [inner_key, inner] : *value.map()) entries.emplace(key + "." + inner_key, inner);
  }
  return entries;
}

Entries operator_counts(const Model& model) {
  Entries entries;
  for (const auto& [type, count] : count_operators(model.graphs)) entries.emplace(type, count);
  return entries;
}

// What one side lacks counts as `absent`, or not at all when that is empty.
std::vector<Change> changes_between(Entries a, Entries b, const std::optional<Value>& absent) {
  if (absent) {
    for (const auto& entry : a) b.emplace(entry.first, *absent);
    for (const auto& entry : b) a.emplace(entry.first, *absent);
  }
  std::vector<Change> changes;
  for (const auto& [name, value] : a) {
    const auto other = b.find(name);
    // As text, NaN equals NaN.
    if (other == b.end() || value == other->second || to_text(value) == to_text(other->second)) continue;
    changes.push_back({name, value, other->second});
  }
  return changes;
}

}  // namespace

std::vector<Change> metadata_changes(const Model& a, const Model& b) {
  return changes_between(flattened(a.metadata), flattened(b.metadata),
                         a.format == b.format ? std::optional(Value()) : std::nullopt);
}

std::vector<Change> operator_changes(const Model& a, const Model& b) {
  if (a.graphs.empty() || b.graphs.empty()) return {};
  return changes_between(operator_counts(a), operator_counts(b), Value(0));
}

}  // namespace weighbridge::diff
