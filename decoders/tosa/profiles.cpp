#include "decoders/tosa/profiles.h"

#include <algorithm>

#include <fmt/core.h>

namespace weighbridge::tosa {
namespace {

// A type that an operand or attribute gives to one of the operator's type variables.
struct Binding {
  std::size_t variable;
  std::string_view source;
  const DataType* type;
};

class Bindings {
 public:
  explicit Bindings(const OperatorFacts& facts) : facts_(facts) {}

  void bind_ports(const std::vector<Argument>& arguments, const std::vector<Port>& ports,
                  const std::vector<const DataType*>& types) {
    for (std::size_t i = 0; i < std::min(arguments.size(), ports.size()); ++i) {
      for (const std::size_t value : ports[i].values) bind(arguments[i].element_type, arguments[i].name, types[value]);
    }
  }

  void bind(std::string_view variable, std::string_view source, const DataType* type) {
    const auto& variables = facts_.type_variables;
    const std::size_t index = std::find(variables.begin(), variables.end(), variable) - variables.begin();
    const auto same = [&](const Binding& other) { return other.source == source && other.type == type; };
    if (type == nullptr || index == variables.size() || std::any_of(bound_.begin(), bound_.end(), same)) return;
    bound_.push_back({index, source, type});
  }

  bool fit(const TypeSupport& row) const {
    return std::all_of(bound_.begin(), bound_.end(),
                       [&](const Binding& binding) { return row.types[binding.variable] == binding.type->spec_name; });
  }

  std::string text() const {
    std::string list;
    for (const Binding& binding : bound_) {
      list += fmt::format("{}{} {}", list.empty() ? "" : ", ", binding.source, binding.type->dtype);
    }
    return list;
  }

 private:
  const OperatorFacts& facts_;
  std::vector<Binding> bound_;
};

// In 1.0 these choices need an extension whatever the types are.
std::string_view rounding_extension(const Node& node) {
  const Value& mode = member(node.attributes, "rounding_mode");
  if (mode == "DOUBLE_ROUND") return "EXT-DOUBLEROUND";
  return mode == "INEXACT_ROUND" ? "EXT-INEXACTROUND" : "";
}

std::string also_needing(const std::string& profiles, std::string_view extension) {
  if (extension.empty()) return profiles;
  std::string joined;
  for (const std::string& alternative : split_at(profiles, '|')) {
    joined += fmt::format("{}{}+{}", joined.empty() ? "" : "|", alternative, extension);
  }
  return joined;
}

bool is_met(const std::string& requirement, const std::set<std::string>& have) {
  for (const std::string& alternative : split_at(requirement, '|')) {
    const std::vector<std::string> names = split_at(alternative, '+');
    if (std::all_of(names.begin(), names.end(), [&](const std::string& name) { return have.contains(name); }))
      return true;
  }
  return false;
}

}  // namespace

void ProfileCheck::check(const OperatorFacts& facts, const std::vector<const DataType*>& types, Node& node) {
  const Edition edition = numbering_.edition();
  const OperatorTable& own = edition < Edition::Draft2024 ? operators_0_80() : operators_1_0();
  if (numbering_.is_draft() || own.named(facts.name) != &facts) {
    ++unchecked_;
    return;
  }
  if (facts.supports.empty()) return;  // Any profile has it, for any type.

  Bindings bindings(facts);
  bindings.bind_ports(facts.inputs, node.inputs, types);
  bindings.bind_ports(facts.outputs, node.outputs, types);
  for (const std::string_view attribute : {"acc_type", "accum_dtype"}) {
    const std::string* name = member(node.attributes, attribute).text();
    if (name != nullptr) bindings.bind("acc_t", attribute, numbering_.type_named(*name));
  }
  const auto row = std::find_if(facts.supports.begin(), facts.supports.end(),
                                [&](const TypeSupport& candidate) { return bindings.fit(candidate); });
  if (row != facts.supports.end()) {
    require(also_needing(row->profiles, rounding_extension(node)), node);
  } else if (edition == Edition::V0_80 || edition == Edition::V1_0) {
    node.problems.push_back(fmt::format("unsupported type combination: TOSA {} has no {} with {}",
                                        edition == Edition::V0_80 ? "0.80" : "1.0", facts.name, bindings.text()));
  } else {
    ++unchecked_;  // 0.90 and 1.1 allow more than the tables that we hold.
  }
}

void ProfileCheck::check(const wire::Block& block) {
  if (numbering_.edition() < Edition::V1_0) return;
  for (const wire::Tensor* tensor : flat::items(block.tensors())) {
    if (tensor->variable()) requirements_.emplace("EXT-VARIABLE");
  }
}

void ProfileCheck::require(const std::string& profiles, Node& node) {
  node.details.emplace_back("profiles", profiles);
  requirements_.insert(profiles);
}

Value::Map ProfileCheck::summary() const {
  std::set<std::string> certain;
  for (const std::string& requirement : requirements_) {
    if (requirement.find('|') != std::string::npos) continue;
    for (std::string& name : split_at(requirement, '+')) certain.insert(std::move(name));
  }
  Value::List profiles;
  Value::List extensions;
  for (const std::string& name : certain) (name.starts_with("EXT-") ? extensions : profiles).emplace_back(name);
  // A choice is settled by what is needed anyway, or by a narrower choice: MI|MT settles BI|MI|MT.
  std::vector<std::string> open(requirements_.begin(), requirements_.end());
  std::erase_if(open, [&](const std::string& requirement) {
    const auto settles = [&](const std::string& other) {
      return other != requirement && requirement.ends_with("|" + other);
    };
    return is_met(requirement, certain) || std::any_of(requirements_.begin(), requirements_.end(), settles);
  });
  for (const std::string& choice : open) profiles.emplace_back(choice);
  return {{"profiles", std::move(profiles)}, {"extensions", std::move(extensions)}, {"unchecked_nodes", unchecked_}};
}

}  // namespace weighbridge::tosa
