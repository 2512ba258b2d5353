#include "decoders/reading/integers.h"

#include "decoders/error.h"

namespace weighbridge {

Integers::Integers(const Tensor& tensor) : count_(tensor.count) {
  if (tensor.values && tensor.count == 0) return;
  strided_ = tensor.values ? tensor.values->as<View::Strided>() : nullptr;
  const View* base = strided_ != nullptr ? strided_->base.get() : tensor.values.get();
  const View::Packed* packed = base != nullptr ? base->as<View::Packed>() : nullptr;
  if (packed == nullptr || (tensor.dtype != "int32" && tensor.dtype != "int64") || tensor.count > base->count) {
    fail(Failure::Damaged, "'{}' should hold indices, as int32 or int64, but is {} of shape {}", tensor.name,
         tensor.dtype, to_text(tensor.shape));
  }
  stored_ = *packed;
  is_plain_ = strided_ == nullptr && packed->type->block_bytes == 8 && packed->order == std::endian::native;
}

std::int64_t Integers::gathered(std::uint64_t index) const {
  std::uint64_t place = index;
  if (strided_ != nullptr) {
    place = strided_->offset;
    for (auto axis = strided_->axes.rbegin(); axis != strided_->axes.rend(); ++axis) {
      place += index % axis->size * axis->stride;
      index /= axis->size;
    }
  }
  return stored_.type->block_bytes == 4 ? stored_.bytes.read<std::int32_t>(4 * place, "an index", stored_.order)
                                        : stored_.bytes.read<std::int64_t>(8 * place, "an index", stored_.order);
}

std::vector<std::int64_t> read_integers(const Tensor& tensor) {
  const Integers stored(tensor);
  std::vector<std::int64_t> integers(stored.size());
  for (std::uint64_t index = 0; index < integers.size(); ++index) integers[index] = stored[index];
  return integers;
}

}  // namespace weighbridge
