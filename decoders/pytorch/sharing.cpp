#include "decoders/pytorch/sharing.h"

#include <algorithm>
#include <tuple>

namespace weighbridge::pytorch {
namespace {

// The addresses that a tensor reaches.
struct Span {
  std::uintptr_t begin;
  std::uintptr_t end;
  bool has_gaps;  // Or repeats.
  Tensor* tensor;
};

std::optional<Span> span_of(Tensor& tensor) {
  if (!tensor.values || tensor.count == 0) return std::nullopt;
  const ViewPtr ordered = views::in_storage_order(tensor.values);
  const auto* strided = ordered->as<View::Strided>();
  const auto* stored = (strided != nullptr ? strided->base : ordered)->as<View::Packed>();
  if (stored == nullptr) return std::nullopt;
  const auto start = reinterpret_cast<std::uintptr_t>(stored->bytes.data());
  if (strided == nullptr) return Span{start, start + stored->bytes.size(), false, &tensor};
  std::uint64_t last = strided->offset;
  for (const View::Strided::Axis& axis : strided->axes) last += (axis.size - 1) * axis.stride;
  const ElementType& type = *stored->type;
  return Span{start + type.bytes_for(strided->offset), start + type.bytes_for(last + 1), true, &tensor};
}

}  // namespace

void mark_partial_views(std::vector<Tensor>& tensors) {
  std::vector<Span> spans;
  for (Tensor& tensor : tensors) {
    if (const auto span = span_of(tensor)) spans.push_back(*span);
  }
  std::ranges::sort(spans, {},
                    [](const Span& span) { return std::tuple(span.begin, ~span.end, span.has_gaps, span.tensor); });
  Span whole{};
  for (const Span& span : spans) {
    if (span.end <= whole.end) {
      span.tensor->role = Role::Alias;
    } else if (!span.has_gaps) {
      whole = span;
    }
  }
}

}  // namespace weighbridge::pytorch
