#pragma once

#include <string>
#include <string_view>

#include "decoders/tensor.h"

namespace weighbridge {

// Whether a glob (*, ?, [...]; a * crosses / and .) matches the whole of `name`. A name always matches itself,
// whatever brackets it holds.
bool matches_glob(const std::string& glob, const std::string& name);
// By its name or its logical name.
bool matches_glob(const std::string& glob, const Tensor& tensor);

// Runs of digits compare as numbers: layer.2 comes before layer.10.
bool is_naturally_before(const std::string& a, const std::string& b);

}  // namespace weighbridge
