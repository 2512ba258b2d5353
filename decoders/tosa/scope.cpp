#include "decoders/tosa/scope.h"

#include <fmt/core.h>

namespace weighbridge::tosa {
namespace {

constexpr int kMaxScopesSearched = 64;

}  // namespace

Scope::Scope(File& file, const wire::Block& block, const Scope* outer, Graph& graph)
    : file_(file),
      outer_(outer),
      graph_(graph),
      declared_(flat::items(block.tensors()).size() + flat::items(block.shapes()).size()) {
  graph.values.reserve(declared_);
  indices_.reserve(declared_);
  for (const wire::Tensor* tensor : flat::items(block.tensors())) {
    const auto code = static_cast<std::uint32_t>(tensor->type());
    GraphValue& value = declare(flat::text(tensor->name()), file.numbering().type(code));
    if (value.dtype.empty()) value.dtype = fmt::format("type_{}", code);
    const auto& shape = flat::items(tensor->shape());
    if (!tensor->is_unranked()) value.shape.emplace(shape.begin(), shape.end());
    if (!tensor->variable()) continue;
    value.details.emplace_back("variable", true);
    variables_.emplace(graph.values.size() - 1, Variable{graph.values.size() - 1});
  }
  for (const wire::ShapeValue* shape : flat::items(block.shapes())) {
    declare(flat::text(shape->name()), file.numbering().type_named("SHAPE")).shape.emplace(1, shape->rank());
  }
}

std::vector<std::size_t> Scope::resolve(const Names* names, std::string_view kind, Access access,
                                        std::vector<std::string>& problems) {
  std::vector<std::size_t> values;
  bool reported = false;
  for (const flatbuffers::String* stored : flat::items(names)) {
    const std::string_view name = stored->string_view();
    const std::size_t* known = indices_.find(name);
    const std::size_t index = known != nullptr ? *known : graph_.values.size();
    if (known == nullptr) capture(name);
    values.push_back(current_value(index, name, access));
    if (const auto& shape = graph_.values[index].shape) file_.buffer().spend(shape->size());  // Shown at every use.
    if (index >= declared_ && origins_[index - declared_].scope == nullptr && !std::exchange(reported, true)) {
      problems.push_back(fmt::format("{} '{}' is not declared in its block or in one around it", kind, name));
    }
  }
  return values;
}

void Scope::append_captures(std::vector<Capture>& captures) const {
  for (std::size_t i = 0; i < origins_.size(); ++i) {
    const auto& [scope, value] = origins_[i];
    if (scope != nullptr) captures.push_back({&graph_.values[declared_ + i], &scope->graph_.values[value]});
  }
}

GraphValue& Scope::declare(std::string_view name, const DataType* type) {
  const std::size_t index = graph_.values.size();
  indices_.add(name, index);
  types_.push_back(type);
  return graph_.values.emplace_back(GraphValue{.name = name.empty() ? fmt::format("#{}", index) : std::string(name),
                                               .dtype = std::string(type != nullptr ? type->dtype : "")});
}

// Writing a variable after it was read makes a new value, or state that is fed back would look like a cycle.
std::size_t Scope::current_value(std::size_t declared, std::string_view name, Access access) {
  const auto found = variables_.find(declared);
  if (found == variables_.end()) return declared;
  Variable& variable = found->second;
  if (access == Access::Write && variable.was_read) {
    variable.value = graph_.values.size();
    origins_.push_back({});
    GraphValue& written = declare(name, types_[declared]);
    written = graph_.values[declared];
  }
  variable.was_read = access == Access::Read;
  return variable.value;
}

void Scope::capture(std::string_view name) {
  const Scope* scope = outer_;
  for (int searched = 0; scope != nullptr && searched < kMaxScopesSearched; ++searched, scope = scope->outer_) {
    const std::size_t* found = scope->indices_.find(name);
    if (found == nullptr || *found >= scope->declared_) continue;
    origins_.push_back({scope, *found});
    declare(name, scope->types_[*found]).shape = scope->graph_.values[*found].shape;
    return;
  }
  origins_.push_back({});
  declare(name, nullptr);
}

}  // namespace weighbridge::tosa
