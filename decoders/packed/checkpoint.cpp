#include "decoders/packed/checkpoint.h"

#include <algorithm>

#include "decoders/error.h"
#include "decoders/reading/budget.h"

namespace weighbridge::packed {
namespace {

// Unpacking reads group indices and zero points, so many weights that share theirs would cost more than the file holds.
constexpr std::uint64_t kMostSharing = 16;
constexpr std::uint64_t kSpareBytes = 64 << 20;

// They scale activations, so they are no parameters of a packed model.
constexpr std::string_view kActivationScales[] = {
    ".input_scale", ".input_zero_point", ".input_global_scale", ".output_scale", ".k_scale", ".v_scale", ".scale_input",
};

// The last letter is the lowest byte.
std::uint64_t ending_of(std::string_view name) {
  std::uint64_t ending = 0;
  for (const unsigned char letter : name.substr(name.size() - std::min(name.size(), sizeof ending)))
    ending = ending << 8 | letter;
  return ending;
}

}  // namespace

Checkpoint::Checkpoint(Model& model, const Value& settings) : model_(model), settings_(settings) {
  endings_.reserve(model.tensors.size());
  for (const Tensor& tensor : model.tensors) endings_.push_back(ending_of(tensor.name));
}

std::vector<std::string> Checkpoint::prefixes_of(std::string_view suffix) const {
  const std::uint64_t wanted = ending_of(suffix);
  const std::uint64_t mask = ending_of(std::string(suffix.size(), '\xFF'));
  std::vector<std::string> prefixes;
  for (std::size_t index = 0; index < endings_.size(); ++index) {
    const std::string& name = model_.tensors[index].name;
    if ((endings_[index] & mask) == wanted && name.ends_with(suffix))
      prefixes.emplace_back(name, 0, name.size() - suffix.size());
  }
  return prefixes;
}

const Tensor* Checkpoint::find(std::string_view name) {
  if (by_name_.empty()) {
    by_name_.reserve(model_.tensors.size());
    for (const Tensor& tensor : model_.tensors) by_name_.add(tensor.name, &tensor);
  }
  const auto* found = by_name_.find(name);
  return found == nullptr ? nullptr : *found;
}

void Checkpoint::derive(std::string logical_name, const std::vector<const Tensor*>& sources,
                        const std::function<RealWeight()>& unpack) {
  if (sources.front() == nullptr || !taken_.insert(sources.front()).second) return;
  Derived derived{std::move(logical_name), {}, {"unknown", {0}, nullptr, {}}, {}};
  for (const Tensor* source : sources) {
    if (source == nullptr) continue;
    charge(*source);
    derived.sources.push_back(source - model_.tensors.data());
    if (!source->values) derived.unavailable = fmt::format("it needs '{}', which cannot be read", source->name);
  }
  try {
    if (derived.unavailable.empty()) derived.weight = unpack();
  } catch (const Error& error) {
    if (error.failure() != Failure::Damaged) throw;
    derived.unavailable = error.what();
  }
  derived_.push_back(std::move(derived));
}

void Checkpoint::charge(const Tensor& source) {
  if (!source_bytes_left_) source_bytes_left_ = kSpareBytes + kMostSharing * distinct_bytes(model_);
  const std::uint64_t cost = source.values ? source.bytes : 0;
  if (cost > *source_bytes_left_) {
    fail(Failure::OverLimit, "the packed weights share data such as '{}' more than the limit of {} times", source.name,
         kMostSharing);
  }
  *source_bytes_left_ -= cost;
}

void Checkpoint::warn_once(const std::string& warning) {
  if (std::ranges::count(model_.warnings, warning) == 0) model_.warnings.push_back(warning);
}

void Checkpoint::finish() {
  if (derived_.empty()) return;
  for (Tensor& tensor : model_.tensors) {
    const auto names_it = [&](std::string_view suffix) { return tensor.name.ends_with(suffix); };
    if (std::ranges::any_of(kActivationScales, names_it)) tensor.role = Role::Scale;
  }
  for (auto& [name, sources, weight, unavailable] : derived_) {
    Value quantization = weight.quantization.empty() ? Value() : Value(std::move(weight.quantization));
    Tensor& tensor = model_.add_derived(std::move(name), std::move(weight.dtype), std::move(weight.shape),
                                        std::move(weight.values), std::move(quantization), std::move(sources));
    tensor.unavailable = std::move(unavailable);
  }
}

}  // namespace weighbridge::packed
