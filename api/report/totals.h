#pragma once

#include <map>
#include <span>
#include <string_view>

#include "decoders/model.h"
#include "kernels/moments.h"

namespace weighbridge {

struct Totals {
  struct Sizes {
    std::uint64_t tensors = 0;
    std::uint64_t values = 0;
    std::uint64_t bytes = 0;  // Shared storage counts once.
  };
  Sizes stored;
  std::map<std::string_view, Sizes> by_dtype;
  std::uint64_t parameters = 0;
  std::uint64_t zeros = 0;
  std::uint64_t nan = 0;
  std::uint64_t inf = 0;
  std::uint64_t unavailable = 0;
};

Totals totals_of(const Model& model, std::span<const Moments> statistics);

}  // namespace weighbridge
