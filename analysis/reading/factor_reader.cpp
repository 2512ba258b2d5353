#include "analysis/reading/factor_reader.h"

#include <utility>

namespace weighbridge {
namespace {

// The length of the runs in which a view is constant, if it is made of nothing else.
std::optional<std::uint64_t> run_length(const View& view) {
  if (view.as<View::Constant>() != nullptr) return view.count;
  const auto* node = view.as<View::Repeated>();
  if (node == nullptr || node->axes.size() != 1 || !node->axes.front().cell_of.empty()) return std::nullopt;
  return node->axes.front().block;
}

// A view with one value for each run of `block`. A view of one run serves as it is.
const View& cells_of(const View& view, std::uint64_t block) {
  const auto* node = view.as<View::Repeated>();
  return node != nullptr && run_length(view) == block ? *node->grid : view;
}

}  // namespace

std::optional<std::uint64_t> scale_run_length(const View::Affine& node) {
  const auto scale = run_length(*node.scale);
  const auto zero = node.zero ? run_length(*node.zero) : scale;
  if (!scale || !zero || (scale != zero && std::max(*scale, *zero) != node.codes->count)) return std::nullopt;
  return std::min(*scale, *zero);
}

template <class T>
FactorReader<T>::FactorReader(const View::Affine& node, std::uint64_t first, std::uint64_t count)
    : block_(scale_run_length(node).value_or(1)),
      position_(first),
      scales_(cells_of(*node.scale, block_), first, block_ == 1 ? count : 0) {
  if (node.zero) zeros_.emplace(cells_of(*node.zero, block_), first, block_ == 1 ? count : 0);
}

template <class T>
AffineFactors<T> FactorReader<T>::next(std::size_t count) {
  const std::uint64_t first = std::exchange(position_, position_ + count);
  const std::uint64_t phase = first % block_;
  const auto take = [&](TileReader<T>& reader) {
    return block_ == 1 ? reader.next(count).data() : reader.cells_at(first / block_, divide_up(phase + count, block_));
  };
  return {take(scales_), zeros_ ? take(*zeros_) : nullptr, block_, phase};
}

template class FactorReader<float>;
template class FactorReader<double>;
template class FactorReader<std::int64_t>;

}  // namespace weighbridge
