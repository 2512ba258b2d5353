#include "analysis/diff/transforms.h"

#include <algorithm>
#include <cmath>

#include "analysis/diff/sample.h"
#include "analysis/task_graph.h"

namespace weighbridge::diff {
namespace {

constexpr double kPlainlyCloseDb = 20;
constexpr std::size_t kMostBlindTrials = 6;
constexpr std::uint64_t kLargeSquare = 512;
constexpr std::uint64_t kLargestComputed = 1 << 22;  // Values that a function's result may hold in memory.

// Where the shapes differ, a transposition is the likelier.
std::vector<Layout> possible_layouts(const Operand& a, const Operand& b, std::span<const std::uint64_t> head_counts) {
  std::vector<Layout> layouts = rearrangements(a.shape(), b.shape(), head_counts);
  const bool is_reshaped = squeezed(a.shape()).size() != squeezed(b.shape()).size();
  layouts.insert(is_reshaped || squeezed(a.shape()) == squeezed(b.shape()) ? layouts.begin() : layouts.end(), Layout{});
  return layouts;
}

// Equal shapes are taken at their word, but for a square so large that a glance is cheap beside a pass in vain.
Layout likely_layout(const Pair& pair) {
  const Shape& shape = pair.a.tensor->shape;
  if (shape != pair.b.tensor->shape) return best_layout(pair.a, pair.b).layout;
  if (shape.size() != 2 || shape[0] != shape[1] || shape[0] < kLargeSquare) return {};
  const LayoutFit fit = best_layout(pair.a, pair.b);
  return fit.is_telling && fit.distance < kMatchingDistance ? fit.layout : Layout{};
}

bool is_explained_trial(const Pair& trial, const Pair& /*pair*/) { return trial.measured->is_explained(); }

template <class Function>
Pair with_function(const Pair& pair, Adjustment::Kind kind, Which which, const Function& function) {
  Pair trial = adjusted(pair, {.kind = kind, .side = which});
  Side& side = trial.side(which);
  std::vector<float> values = all_values(*side.values);
  for (float& value : values) value = function(value);
  side.values = held_values(std::move(values));
  side.precision.relative = std::max(side.precision.relative, kFloat32Arithmetic);
  // The rounding of x does not shrink when 1 + x is near 0.
  if (kind == Adjustment::Kind::AddOne) side.precision.floor += side.precision.relative;
  return trial;
}

bool may_differ_by_one(const Pair& pair) {
  const bool is_real = !pair.aligned.a.values->integral && !pair.aligned.b.values->integral;
  return is_real && squeezed(pair.aligned.shape).size() == 1 && std::abs(pair.measured->error.rmse() - 1) < 0.1;
}

bool is_logarithm(const Operand& operand) { return operand.tensor->name.ends_with("A_log"); }

}  // namespace

bool is_far_apart(const Pair& pair) {
  return pair.measured && !pair.measured->is_explained() && pair.measured->error.sqnr_db() < kPlainlyCloseDb;
}

LayoutFit best_layout(const Operand& a, const Operand& b, std::span<const std::uint64_t> head_counts) {
  const Sample of_a(*a.values());
  const ViewPtr values = b.values();
  std::optional<LayoutFit> best;
  for (Layout& layout : possible_layouts(a, b, head_counts)) {
    const Sample of_b(*values, layout);
    const double distance = of_a.distance(of_b);
    // Among layouts that all fit badly, the likeliest stays.
    if (!best || distance < best->distance / 2)
      best = {std::move(layout), distance, of_a.is_telling() && of_b.is_telling()};
    if (distance < kMatchingDistance / 10) break;
  }
  return *best;
}

void lay_out(Job& job, std::span<Pair> pairs, const Conventions& conventions) {
  for_each_pair(job, pairs.size(), [&](std::size_t index) {
    Pair& pair = pairs[index];
    if (pair.layout || !pair.is_comparable()) return;
    std::optional<Layout> layout = conventions.layout_of(pair);
    if (!layout) layout = likely_layout(pair);
    pair = laid_out(pair, std::move(*layout));
  });
}

void try_alternatives(Job& job, std::span<Pair> pairs, const std::function<bool(const Pair&)>& is_wanted,
                      const std::function<std::vector<Pair>(const Pair&)>& propose,
                      const std::function<bool(const Pair& trial, const Pair& pair)>& is_better) {
  std::vector<Pair*> wanted;
  for (Pair& pair : pairs) {
    if (pair.measured && pair.adjustment.kind == Adjustment::Kind::None && is_wanted(pair)) wanted.push_back(&pair);
  }
  run_in_parallel(job, wanted.size(), [&](std::size_t index) {
    Pair& pair = *wanted[index];
    for (Pair& trial : propose(pair)) {
      measure_pending(job, std::span(&trial, 1));
      if (is_better(trial, pair)) pair = std::move(trial);
      if (pair.measured->is_explained()) break;
    }
  });
}

void search_layouts(Job& job, std::span<Pair> pairs, const Conventions& conventions) {
  const auto propose = [&](const Pair& pair) {
    const std::vector<std::uint64_t> heads = conventions.head_counts(pair);
    const LayoutFit fit = best_layout(pair.a, pair.b, heads);
    // The sample of a sparse tensor tells nothing, so there each layout is measured.
    const std::vector<Layout> layouts =
        fit.is_telling ? std::vector{fit.layout} : possible_layouts(pair.a, pair.b, heads);
    std::vector<Pair> trials;
    for (const Layout& layout : layouts) {
      const bool may_fit = !fit.is_telling || fit.distance < 0.5;
      if (may_fit && layout != pair.layout && trials.size() < kMostBlindTrials)
        trials.push_back(laid_out(pair, layout));
    }
    return trials;
  };
  try_alternatives(job, pairs, is_far_apart, propose, [](const Pair& trial, const Pair& pair) {
    const bool is_chance = trial.a.count() < Sample::kSize && !trial.measured->is_explained();
    return !is_chance && 1 - trial.measured->error.cosine() < std::min(1 - pair.measured->error.cosine(), 1.0) / 2;
  });
}

void search_functions(Job& job, std::span<Pair> pairs) {
  const auto is_wanted = [](const Pair& pair) {
    return !pair.measured->is_explained() && pair.a.count() <= kLargestComputed &&
           (may_differ_by_one(pair) || is_logarithm(pair.a) != is_logarithm(pair.b));
  };
  const auto propose = [](const Pair& pair) {
    std::vector<Pair> trials;
    for (const Which side : {Which::A, Which::B}) {
      trials.push_back(
          is_logarithm(pair.operand(side))
              ? with_function(pair, Adjustment::Kind::NegatedExp, side, [](float x) { return -std::exp(x); })
              : with_function(pair, Adjustment::Kind::AddOne, side, [](float x) { return x + 1; }));
    }
    return trials;
  };
  try_alternatives(job, pairs, is_wanted, propose, is_explained_trial);
}

}  // namespace weighbridge::diff
