#pragma once

#include <string>
#include <vector>

#include "decoders/tensor.h"

namespace weighbridge::pytorch {

// The dense form of a tensor in `layout`, such as torch.sparse_csr. `indices` are COO's coordinates, or the
// compressed and then the plain indices of the other layouts.
Tensor sparse_tensor(std::string name, std::string_view layout, const Shape& shape, const std::vector<Tensor>& indices,
                     const Tensor& values);

}  // namespace weighbridge::pytorch
