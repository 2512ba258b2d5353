// Fits one factor for a tensor, or one for each of its channels, by least squares.
#include <cmath>

#include "analysis/diff/sample.h"
#include "analysis/diff/transforms.h"
#include "analysis/reader.h"
#include "analysis/task_graph.h"

namespace weighbridge::diff {
namespace {

constexpr std::uint64_t kShortestChannel = 4;  // A factor would fit fewer values whatever they are.
constexpr std::uint64_t kMostChannels = 1 << 20;
constexpr std::uint64_t kSmallTensor = 1 << 16;
// The factors of a bias come from its weight's 8-bit codes, and are no more exact than this.
constexpr double kBorrowedFactorError = 0.02;

float fitted_factor(const Comparison& sums, Which side) {
  const Exact own = side == Which::A ? sums.a_squares : sums.b_squares;
  const Exact other = side == Which::A ? sums.b_squares : sums.a_squares;
  // Values that are zero on one side only must show as an error, so no factor may wipe out the others.
  if (own == 0 || other == 0) return own == 0 ? 0 : 1;
  const auto factor = static_cast<float>(sums.products / own);
  return std::isfinite(factor) ? factor : 1;
}

Pair scaled(const Pair& pair, Which side, std::optional<std::size_t> axis, std::vector<float> factors) {
  return adjusted(pair, {.kind = Adjustment::Kind::Scale, .side = side, .axis = axis, .factors = std::move(factors)});
}

std::vector<Pair> scaled_trials(Job& job, const Pair& pair) {
  const Which side = unscaled_side(pair).value_or(Which::B);
  const Comparison& error = pair.measured->error;
  std::vector<Pair> trials;
  if (unscaled_side(pair) || std::abs(error.cosine()) > 0.9) {
    trials.push_back(scaled(pair, side, std::nullopt, {fitted_factor(error, side)}));
    measure_pending(job, trials);
    if (trials.front().measured->is_explained()) return trials;
  }
  const bool is_worth_a_pass =
      pair.a.count() <= kSmallTensor ||
      Sample(*pair.aligned.a.values).distance(Sample(*pair.aligned.b.values)) <= kMatchingDistance;
  if (!is_worth_a_pass) return trials;
  for (const std::size_t axis : channel_axes(pair))
    trials.push_back(scaled(pair, side, axis, fitted_factors(job, pair, axis, side)));
  return trials;
}

bool is_better_scaled(const Pair& trial, const Pair& pair) {
  if (trial.measured->error.cosine() < 0.9) return false;
  if (trial.measured->is_explained()) return true;
  // Integers need a scale for their error to mean anything, even where none explains it.
  constexpr double kWorthAFactorPerChannelDb = 6;
  return unscaled_side(pair) &&
         (!pair.adjustment.scales() ||
          trial.measured->error.sqnr_db() > pair.measured->error.sqnr_db() + kWorthAFactorPerChannelDb);
}

}  // namespace

std::optional<Which> unscaled_side(const Pair& pair) {
  const bool in_a = pair.a.tensor->values->integral;
  const bool in_b = pair.b.tensor->values->integral;
  if (in_a == in_b || (pair.a.tensor->role != Role::Weight && pair.b.tensor->role != Role::Weight)) return std::nullopt;
  return in_a ? Which::A : Which::B;
}

std::vector<std::size_t> channel_axes(const Pair& pair) {
  const Shape& shape = pair.aligned.shape;
  std::vector<std::size_t> axes;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    // The second axis holds the output channels of a transposed convolution.
    const bool is_outer = axis < 2 || axis + 1 == shape.size();
    if (is_outer && shape[axis] > 1 && shape[axis] <= kMostChannels &&
        pair.a.count() / shape[axis] >= kShortestChannel) {
      axes.push_back(axis);
    }
  }
  return axes;
}

std::vector<float> fitted_factors(Job& job, const Pair& pair, std::size_t axis, Which side) {
  const Shape& shape = pair.aligned.shape;
  std::vector<std::size_t> axes = {axis};
  for (std::size_t other = 0; other < shape.size(); ++other) {
    if (other != axis) axes.push_back(other);
  }
  const ViewPtr a = views::transposed(pair.aligned.a.values, shape, axes);
  const ViewPtr b = views::transposed(pair.aligned.b.values, shape, axes);
  const std::uint64_t length = a->count / shape[axis];
  const auto fit_channels = [&](const Piece& piece) {
    TileReader<float> of_a(*a, piece.first, piece.count);
    TileReader<float> of_b(*b, piece.first, piece.count);
    std::vector<float> factors(piece.count / length);
    for (float& factor : factors) {
      Comparison sums;
      for (std::uint64_t done = 0; done < length; done += kTileValues) {
        const std::size_t run = std::min<std::uint64_t>(kTileValues, length - done);
        sums.merge(compare(of_a.next(run).data(), of_b.next(run).data(), run));
      }
      factor = fitted_factor(sums, side);
    }
    return factors;
  };
  std::vector<float> all;
  const Extent extent{a->count, divide_up(kPieceValues, length) * length};
  reduce_pieces(job, std::span(&extent, 1), fit_channels, [&](const Piece&, const std::vector<float>& factors) {
    all.insert(all.end(), factors.begin(), factors.end());
  });
  return all;
}

void search_scales(Job& job, std::span<Pair> pairs) {
  const auto is_wanted = [](const Pair& pair) {
    if (unscaled_side(pair)) return !pair.measured->is_explained();
    // A few bad channels are a fault of their own, not a scale.
    return is_far_apart(pair) && !pair.measured->channels.stand_out() && pair.a.count() >= kShortestChannel &&
           !pair.aligned.a.values->integral;
  };
  try_alternatives(
      job, pairs, is_wanted, [&](const Pair& pair) { return scaled_trials(job, pair); }, is_better_scaled);
}

void search_bias_scales(Job& job, Pairing& pairing) {
  boost::unordered_flat_map<const Tensor*, const Adjustment*> of_weight;
  for (const Pair& pair : pairing.pairs) {
    if (!pair.adjustment.axis || !unscaled_side(pair)) continue;
    Inventory& side = pairing.side(pair.adjustment.side);
    const auto bias = side.bias_of(pair.operand(pair.adjustment.side).index, pair.adjustment.factors.size());
    if (bias) of_weight.emplace(&side.tensor(*bias), &pair.adjustment);
  }
  if (of_weight.empty()) return;
  for (Pair& pair : pairing.pairs) {
    const std::optional<Which> side =
        pair.measured && !pair.measured->is_explained() ? unscaled_side(pair) : std::nullopt;
    const auto weight = side ? of_weight.find(pair.operand(*side).tensor) : of_weight.end();
    if (weight == of_weight.end() || pair.a.section || pair.b.section) continue;
    const Shape& shape = pair.aligned.shape;
    const auto axis = static_cast<std::size_t>(std::max_element(shape.begin(), shape.end()) - shape.begin());
    std::vector<float> factors = weight->second->factors;
    if (shape[axis] != factors.size()) continue;
    Pair trial = scaled(pair, *side, axis, factors);
    measure_pending(job, std::span(&trial, 1));
    for (float& factor : factors) factor *= fitted_factor(trial.measured->error, *side);
    pair = scaled(pair, *side, axis, std::move(factors));
    pair.side(*side).precision.relative = kBorrowedFactorError;
  }
  measure_pending(job, pairing.pairs);
}

}  // namespace weighbridge::diff
