#include "decoders/reading/budget.h"

#include "decoders/error.h"

namespace weighbridge {
namespace {

// The tensor with which the model's values pass `allowed`; null when they never do.
const Tensor* first_beyond(const Model& model, std::uint64_t allowed) {
  for (const Tensor& tensor : model.tensors) {
    if (!tensor.values) continue;
    if (tensor.count > allowed) return &tensor;
    allowed -= tensor.count;
  }
  return nullptr;
}

}  // namespace

std::uint64_t distinct_bytes(const Model& model) {
  std::vector<std::pair<std::uintptr_t, std::uintptr_t>> spans;
  for (const Tensor& tensor : model.tensors) {
    if (const View::Packed* storage = tensor.values ? views::storage_of(*tensor.values) : nullptr) {
      const auto begin = reinterpret_cast<std::uintptr_t>(storage->bytes.data());
      spans.emplace_back(begin, begin + storage->bytes.size());
    }
  }
  std::sort(spans.begin(), spans.end());
  std::uint64_t bytes = 0;
  std::uintptr_t reached = 0;
  for (const auto& [begin, end] : spans) {
    if (end <= reached) continue;
    bytes += end - std::max(begin, reached);
    reached = end;
  }
  return bytes;
}

void check_tensor_count(std::uint64_t tensors, const Limits& limits) {
  if (tensors > limits.tensors) {
    fail(Failure::OverLimit, "the model has {} tensors or more, over the limit of {}", tensors, limits.tensors);
  }
}

void check_implied_values(const Model& model, const Limits& limits) {
  if (first_beyond(model, limits.implied_values) == nullptr) return;
  const std::uint64_t stored = distinct_bytes(model);
  const std::uint64_t allowed = 8 * stored + std::min(limits.implied_values, UINT64_MAX - 8 * stored);
  if (const Tensor* tensor = first_beyond(model, allowed)) {
    fail(Failure::OverLimit,
         "with tensor '{}' of shape {}, the model describes more than {} values in {} bytes, through shared, "
         "broadcast or sparse data. That is over the limit",
         tensor->name, to_text(tensor->shape), allowed, stored);
  }
}

}  // namespace weighbridge
