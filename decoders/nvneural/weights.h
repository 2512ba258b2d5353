#pragma once

#include <string_view>
#include <vector>

#include "decoders/nvneural/linker.h"

namespace weighbridge::nvneural {

std::string_view base_name(std::string_view path);

// Each .npy or .bin among the parts, named by its stem and in name order. Beside a lone local file, which has no other
// parts, those of the convolutions in `items` are looked for.
std::vector<Tensor> read_weights(const DecodeContext& context, const std::vector<Item>& items);

}  // namespace weighbridge::nvneural
