#include "decoders/reading/integers.h"

#include "decoders/error.h"

namespace weighbridge {
namespace {

std::uint64_t stored_index(const View::Strided* strided, std::uint64_t index) {
  if (strided == nullptr) return index;
  std::uint64_t stored = strided->offset;
  for (auto axis = strided->axes.rbegin(); axis != strided->axes.rend(); ++axis) {
    stored += index % axis->size * axis->stride;
    index /= axis->size;
  }
  return stored;
}

}  // namespace

std::vector<std::int64_t> read_integers(const Tensor& tensor) {
  if (tensor.values && tensor.count == 0) return {};
  const View::Strided* strided = tensor.values ? tensor.values->as<View::Strided>() : nullptr;
  const View* base = strided != nullptr ? strided->base.get() : tensor.values.get();
  const View::Packed* packed = base != nullptr ? base->as<View::Packed>() : nullptr;
  if (packed == nullptr || (tensor.dtype != "int32" && tensor.dtype != "int64") || tensor.count > base->count) {
    fail(Failure::Damaged, "'{}' should hold indices, as int32 or int64, but is {} of shape {}", tensor.name,
         tensor.dtype, to_text(tensor.shape));
  }
  const std::uint64_t size = packed->type->block_bytes;
  std::vector<std::int64_t> integers(tensor.count);
  for (std::uint64_t index = 0; index < tensor.count; ++index) {
    const std::uint64_t offset = stored_index(strided, index) * size;
    integers[index] = size == 4 ? packed->bytes.read<std::int32_t>(offset, tensor.name, packed->order)
                                : packed->bytes.read<std::int64_t>(offset, tensor.name, packed->order);
  }
  return integers;
}

}  // namespace weighbridge
