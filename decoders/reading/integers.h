#pragma once

#include <cstdint>
#include <vector>

#include "decoders/tensor.h"

namespace weighbridge {

// The elements of an int32 or int64 tensor that says where other values lie: indices, groups, a shape.
// Throws Failure::Damaged for any other tensor, and for one that repeats what it stores.
class Integers {
 public:
  // Borrows the tensor's view.
  explicit Integers(const Tensor& tensor);

  std::uint64_t size() const { return count_; }
  // `index` must be below the size.
  std::int64_t operator[](std::uint64_t index) const {
    if (!is_plain_) return gathered(index);
    constexpr std::size_t kAhead = 4096;  // The processor's own prefetching stops at each page.
    std::int64_t integer = 0;
    const std::byte* place = stored_.bytes.data() + sizeof integer * index;
    __builtin_prefetch(place + kAhead);
    std::memcpy(&integer, place, sizeof integer);
    return integer;
  }

 private:
  std::int64_t gathered(std::uint64_t index) const;

  std::uint64_t count_;
  View::Packed stored_{};
  const View::Strided* strided_ = nullptr;
  bool is_plain_ = false;  // Native int64, in order.
};

// A copy of them.
std::vector<std::int64_t> read_integers(const Tensor& tensor);

}  // namespace weighbridge
