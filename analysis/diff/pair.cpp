#include "analysis/diff/pair.h"

#include <algorithm>
#include <cmath>

#include "analysis/reader.h"
#include "analysis/task_graph.h"

namespace weighbridge::diff {
namespace {

Side side_of(const Operand& operand, const Layout& layout) {
  Side side{layout.apply(operand.values()), precision_of(operand.tensor->values)};
  if (ViewPtr& steps = side.precision.steps) steps = layout.apply(operand.cut(steps));
  return side;
}

std::string adjustment_text(const Adjustment& adjustment) {
  using Kind = Adjustment::Kind;
  const std::string_view side = letter(adjustment.side);
  if (adjustment.kind == Kind::AddOne) return fmt::format("{} + 1", side);
  if (adjustment.kind == Kind::NegatedExp) return fmt::format("-exp({})", side);
  if (adjustment.kind == Kind::BatchNormShift) return fmt::format("fold {} into {}", adjustment.source, side);
  if (!adjustment.scales()) return "";
  const auto [least, most] = std::minmax_element(adjustment.factors.begin(), adjustment.factors.end());
  if (!adjustment.axis) return fmt::format("scale {} by {:.6g}", side, *least);
  return fmt::format("scale {} by {:.4g} to {:.4g} along axis {}{}", side, *least, *most, *adjustment.axis,
                     adjustment.kind == Kind::BatchNorm ? fmt::format(" (fold {})", adjustment.source) : "");
}

}  // namespace

Shape Operand::shape() const {
  Shape result = tensor->shape;
  if (section) result[section->axis] = section->size;
  return result;
}

std::uint64_t Operand::count() const {
  return section ? tensor->count / tensor->shape[section->axis] * section->size : tensor->count;
}

ViewPtr Operand::cut(ViewPtr whole) const {
  if (!section) return whole;
  const std::vector<std::int64_t> strides = row_major_strides(tensor->shape);
  const std::uint64_t offset = section->first * static_cast<std::uint64_t>(strides[section->axis]);
  return views::strided(std::move(whole), offset, shape(), strides, tensor->name);
}

std::string Operand::slice() const {
  if (!section) return "";
  std::string text;
  for (std::size_t axis = 0; axis < section->axis; ++axis) text += ":,";
  return fmt::format("{}{}:{}", text, section->first, section->first + section->size);
}

std::string Operand::label() const { return section ? fmt::format("{}[{}]", tensor->name, slice()) : tensor->name; }

bool Pair::is_identical() const {
  return measured && measured->error.identical() && !adjustment.scales() &&
         adjustment.kind != Adjustment::Kind::BatchNormShift;
}

std::string Pair::transform() const {
  if (!layout) return "";
  std::string text;
  const auto add = [&](const std::string& step) { text += text.empty() || step.empty() ? step : ", " + step; };
  if (a.section) add("split");
  // A section of a stack keeps its axis of size 1, which is no reshape.
  const bool is_sectioned = a.section || b.section;
  add(is_sectioned ? layout_text(*layout, squeezed(a.shape()), squeezed(b.shape()))
                   : layout_text(*layout, a.tensor->shape, b.tensor->shape));
  if (b.section) add("fuse");
  add(adjustment_text(adjustment));
  return text;
}

Pair laid_out(const Pair& pair, Layout layout) {
  Aligned aligned{side_of(pair.a, {}), side_of(pair.b, layout), pair.a.shape(),
                  layout.kind == Layout::Kind::Transposed};
  return {pair.a, pair.b, pair.matched_by, std::move(layout), {}, std::move(aligned), {}, pair.has_weak_evidence};
}

Pair adjusted(const Pair& pair, Adjustment adjustment) {
  Pair result = laid_out(pair, *pair.layout);
  if (adjustment.scales()) {
    Side& side = result.side(adjustment.side);
    const ViewPtr factors = adjustment.axis ? views::per_axis(held_values(adjustment.factors), result.aligned.shape,
                                                              *adjustment.axis, pair.a.tensor->name)
                                            : views::constant(adjustment.factors.front(), side.values->count);
    float largest = 0;
    for (const float factor : adjustment.factors) largest = std::max(largest, std::abs(factor));
    side = {views::affine(side.values, factors), scaled_precision(side.precision, factors, largest)};
    side.precision.relative = std::max(side.precision.relative, kFloat32Arithmetic);
  }
  result.adjustment = std::move(adjustment);
  return result;
}

ViewPtr held_values(std::vector<float> values) {
  struct Holder {
    std::vector<float> values;
    ViewPtr view;
  };
  const auto holder = std::make_shared<Holder>(Holder{std::move(values)});
  const std::size_t count = holder->values.size();
  holder->view = views::packed(element_type("float32"), Bytes(holder->values.data(), count * sizeof(float)), count,
                               "computed values");
  return {holder, holder->view.get()};
}

std::vector<float> all_values(const View& view) {
  std::vector<float> values(view.count);
  read_values(view, 0, values.size(), values.data());
  return values;
}

void for_each_pair(Job& job, std::size_t count, const std::function<void(std::size_t)>& work) {
  constexpr std::size_t kPairsPerTask = 256;
  run_in_parallel(job, divide_up(count, kPairsPerTask), [&](std::size_t task) {
    for (std::size_t index = task * kPairsPerTask; index < std::min(count, (task + 1) * kPairsPerTask); ++index)
      work(index);
  });
}

void measure_pending(Job& job, std::span<Pair> pairs) {
  std::vector<Pair*> pending;
  std::vector<const Aligned*> aligned;
  for (Pair& pair : pairs) {
    if (!pair.layout || pair.measured) continue;
    pending.push_back(&pair);
    aligned.push_back(&pair.aligned);
  }
  const std::vector<Measurement> results = measure_pairs(job, aligned);
  for (std::size_t i = 0; i < pending.size(); ++i) pending[i]->measured = results[i];
}

}  // namespace weighbridge::diff
