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
  std::int64_t operator[](std::uint64_t index) const {
    return is_plain_ ? stored_.bytes.read<std::int64_t>(8 * index, kWhat) : gathered(index);
  }

 private:
  static constexpr std::string_view kWhat = "an index";

  std::int64_t gathered(std::uint64_t index) const;

  std::uint64_t count_;
  View::Packed stored_{};
  const View::Strided* strided_ = nullptr;
  bool is_plain_ = false;  // Little-endian int64, in order.
};

// A copy of them.
std::vector<std::int64_t> read_integers(const Tensor& tensor);

}  // namespace weighbridge
