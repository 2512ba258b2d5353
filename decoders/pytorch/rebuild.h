#pragma once

#include <optional>
#include <string>

#include "decoders/pytorch/storage.h"

namespace weighbridge::pytorch {

// Turns the recorded calls of torch._utils._rebuild_* into views.
class Rebuilder {
 public:
  explicit Rebuilder(const Storages& storages);

  // Whether `object` is a tensor, a parameter or a bare storage.
  static bool is_tensor(const Object& object);
  Tensor tensor(const Object& object, const std::string& name);

 private:
  struct Recipe;
  static const Recipe* recipe_of(const Object& function);

  Tensor dense(const Arguments& arguments, const Object* dtype, std::size_t flags_at);
  Tensor with_storage_type(const Arguments& arguments);
  Tensor with_own_type(const Arguments& arguments);
  Tensor wrapped(const Arguments& arguments);
  Tensor subclass(const Arguments& arguments);
  Tensor quantized(const Arguments& arguments);
  Tensor sparse(const Arguments& arguments);
  Tensor without_storage(const Arguments& arguments);
  Tensor from_numpy(const Arguments& arguments);
  Tensor inner(const Arguments& arguments, std::size_t index);
  Tensor follow(const Recipe& recipe, const Arguments& arguments);

  const Storages& storages_;
  std::uint64_t sparse_values_left_;  // Sparse tensors cost memory, and many could share their indices.
  unsigned depth_ = 0;
};

}  // namespace weighbridge::pytorch
