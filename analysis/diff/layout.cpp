#include "analysis/diff/layout.h"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

namespace weighbridge::diff {
namespace {

constexpr std::size_t kHighestRank = 5;  // That of a 3-D convolution.

using Axes = std::vector<std::size_t>;

Shape permuted(const Shape& shape, const Axes& axes) {
  Shape result;
  for (const std::size_t axis : axes) result.push_back(shape[axis]);
  return result;
}

Axes inverse(const Axes& axes) {
  Axes result(axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) result[axes[i]] = i;
  return result;
}

// The axes of A in the order that B has them, for shapes of one rank. Those of size 1 keep their order.
Axes axes_from_a_to_b(const Layout& layout, const Shape& a, const Shape& b) {
  Axes long_axes;
  Axes unit_axes;
  for (std::size_t axis = 0; axis < a.size(); ++axis) (a[axis] == 1 ? unit_axes : long_axes).push_back(axis);
  const Axes order = inverse(layout.axes);
  Axes result;
  std::size_t next_long = 0;
  std::size_t next_unit = 0;
  for (const std::uint64_t size : b)
    result.push_back(size == 1 ? unit_axes[next_unit++] : long_axes[order[next_long++]]);
  return result;
}

}  // namespace

ViewPtr Layout::apply(ViewPtr values_of_b) const {
  return kind == Kind::Same ? values_of_b : views::transposed(std::move(values_of_b), shape, axes);
}

std::uint64_t Layout::position_in_b(std::uint64_t position) const {
  if (kind == Kind::Same) return position;
  const std::vector<std::int64_t> strides = row_major_strides(shape);
  std::uint64_t result = 0;
  for (auto axis = axes.rbegin(); axis != axes.rend(); position /= shape[*axis], ++axis) {
    result += position % shape[*axis] * static_cast<std::uint64_t>(strides[*axis]);
  }
  return result;
}

Shape squeezed(const Shape& shape) {
  Shape result = shape;
  std::erase(result, 1);
  return result;
}

bool merges_into(const Shape& fine, const Shape& coarse) {
  auto next = fine.begin();
  for (const std::uint64_t wanted : coarse) {
    std::uint64_t size = 1;
    while (size < wanted && next != fine.end()) size *= *next++;
    if (size != wanted) return false;
  }
  return next == fine.end();
}

std::vector<Layout> transpositions(const Shape& a, const Shape& b) {
  const bool is_a_finer = squeezed(a).size() > squeezed(b).size();
  const Shape fine = squeezed(is_a_finer ? a : b);
  const Shape coarse = squeezed(is_a_finer ? b : a);
  std::vector<Layout> layouts;
  if (coarse.size() < 2 || fine.size() > kHighestRank || std::count(fine.begin(), fine.end(), 0) > 0) return layouts;
  Axes axes(fine.size());
  std::iota(axes.begin(), axes.end(), 0);
  while (std::next_permutation(axes.begin(), axes.end())) {
    const Shape turned = permuted(fine, axes);
    if (!merges_into(turned, coarse)) continue;
    layouts.push_back({Layout::Kind::Transposed, is_a_finer ? turned : fine, is_a_finer ? inverse(axes) : axes});
  }
  return layouts;
}

std::vector<Layout> head_permutations(const Shape& a, const Shape& b, std::uint64_t heads) {
  const Shape shape = squeezed(a);
  if (heads == 0 || shape.empty() || shape.size() > 2 || shape != squeezed(b)) return {};
  const std::uint64_t half = shape.front() / heads / 2;
  const std::uint64_t columns = shape.size() == 2 ? shape.back() : 1;
  if (half < 2 || 2 * half * heads != shape.front() || columns == 0) return {};
  return {{Layout::Kind::HeadsPermuted, {heads, half, 2, columns}, {0, 2, 1, 3}},
          {Layout::Kind::HeadsUnpermuted, {heads, 2, half, columns}, {0, 2, 1, 3}}};
}

std::vector<Layout> rearrangements(const Shape& a, const Shape& b, std::span<const std::uint64_t> head_counts) {
  std::vector<Layout> layouts = transpositions(a, b);
  for (const std::uint64_t heads : head_counts) {
    for (Layout& layout : head_permutations(a, b, heads)) layouts.push_back(std::move(layout));
  }
  return layouts;
}

std::string layout_text(const Layout& layout, const Shape& a, const Shape& b) {
  if (layout.kind == Layout::Kind::Same) return a == b ? "" : "reshape";
  if (layout.permutes_heads()) {
    const bool is_forward = layout.kind == Layout::Kind::HeadsPermuted;
    return fmt::format("{} {} heads", is_forward ? "permute" : "unpermute", layout.shape.front());
  }
  if (a.size() != b.size() || squeezed(a).size() != squeezed(b).size()) return "transpose and reshape";
  return a.size() == 2 ? "transpose" : fmt::format("transpose({})", fmt::join(axes_from_a_to_b(layout, a, b), ","));
}

}  // namespace weighbridge::diff
