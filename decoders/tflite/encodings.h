#pragma once

#include <cstddef>

#include "decoders/model.h"
#include "decoders/tflite/file.h"

namespace weighbridge::tflite {

// What a tensor does not say about itself: only the operator that reads it, or the metadata, reveals it.
struct Encoding {
  enum class Layout : std::uint8_t { Plain, Shuffled4x16, Shuffled16x1 };

  Layout layout = Layout::Plain;
  std::string_view unavailable;
  std::optional<Role> role;
};

// By index in the subgraph's tensors. Adds a warning where constants are not what they seem.
std::unordered_map<std::size_t, Encoding> find_encodings(const Graph& graph, const wire::CompressedSubgraph* compressed,
                                                         std::vector<std::string>& warnings);

// The logical values of a matrix that is stored in `layout`; null when its type or shape do not fit that.
ViewPtr unshuffled(const Tensor& stored, Encoding::Layout layout);

}  // namespace weighbridge::tflite
