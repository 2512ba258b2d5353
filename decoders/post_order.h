#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace weighbridge {

using Edges = std::vector<std::vector<std::size_t>>;  // For each vertex, those that it depends on.

struct PostOrder {
  std::vector<std::size_t> order;  // Each vertex that was reached, after all that it depends on.
  std::vector<std::size_t> cycle;  // If one was met: each depends on the next, and the last is the first again.
};

// Depth first and left to right, from each of `starts` in turn. It keeps its own stack, as chains can be long.
PostOrder post_order(const Edges& edges, const std::vector<std::size_t>& starts);
// From every vertex.
PostOrder post_order(const Edges& edges);

// "a -> b -> a" in the direction of the data, with the middle of a long one left out.
std::string cycle_text(const std::vector<std::size_t>& cycle, const std::function<std::string_view(std::size_t)>& name);

}  // namespace weighbridge
