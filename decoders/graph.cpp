#include "decoders/graph.h"

#include <algorithm>
#include <array>

namespace weighbridge {
namespace {

constexpr std::array<std::string_view, 13> kCategoryNames = {
    "",       "Layer",     "Activation", "Pool",    "Normalization", "Quantization", "Shape",
    "Tensor", "Transform", "Constant",   "Control", "Data",          "Custom"};

}  // namespace

std::string_view category_name(Category category) { return kCategoryNames[static_cast<std::size_t>(category)]; }

Category category_named(std::string_view name) {
  const auto* found = std::find(kCategoryNames.begin(), kCategoryNames.end(), name);
  return found == kCategoryNames.end() ? Category::None : static_cast<Category>(found - kCategoryNames.begin());
}

}  // namespace weighbridge
