#include "decoders/shape.h"

#include <fmt/format.h>

#include "decoders/bytes.h"
#include "decoders/error.h"

namespace weighbridge {

std::uint64_t element_count(const Shape& shape, std::string_view tensor_name) {
  if (shape.size() > kMaxRank) {
    fail(Failure::Damaged, "{} has {} dimensions; the limit is {}", tensor_name, shape.size(), kMaxRank);
  }
  // A zero hides no overflow: strides are products of the other dimensions.
  std::uint64_t count = 1;
  bool empty = false;
  for (const std::uint64_t size : shape) {
    empty |= size == 0;
    count = checked_product(count, std::max<std::uint64_t>(size, 1), tensor_name);
  }
  return empty ? 0 : count;
}

std::vector<std::int64_t> row_major_strides(const Shape& shape) {
  std::vector<std::int64_t> strides(shape.size());
  std::uint64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = static_cast<std::int64_t>(stride);
    stride *= shape[axis];
  }
  return strides;
}

std::string to_text(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

}  // namespace weighbridge
