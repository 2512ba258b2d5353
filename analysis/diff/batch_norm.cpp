// Folding a batch normalization into the layer before it makes, with k = gain / sqrt(variance + epsilon),
// the weight k * W and the bias k * (b - mean) + shift. Both are worked out and compared, so a wrong fold shows.
#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "analysis/diff/transforms.h"

namespace weighbridge::diff {
namespace {

using State = Inventory::State;

constexpr std::size_t kMostTried = 512;  // Normalizations of one size that a weight is held against.
constexpr std::uint64_t kMostChannels = 1 << 16;
constexpr double kUsualEpsilons[] = {1e-5, 1e-3, 1e-4, 1e-6, 2e-5, 1.001e-5};
constexpr double kFoldingError = 0x1p-17;
constexpr double kFurthestBias = 0.01;

// Gain, shift, mean and variance.
using Members = std::array<std::size_t, 4>;
constexpr std::array<std::string_view, 4> kMemberWords[] = {{"weight", "bias", "running_mean", "running_var"},
                                                            {"gamma", "beta", "moving_mean", "moving_variance"}};

struct BatchNorm {
  Members members;
  std::string name;
  std::vector<float> gain, shift, mean, variance;

  std::vector<float> factors(double epsilon) const {
    std::vector<float> result(gain.size());
    for (std::size_t c = 0; c < gain.size(); ++c)
      result[c] = static_cast<float>(gain[c] / std::sqrt(variance[c] + epsilon));
    return result;
  }
  std::vector<float> bias(const std::vector<float>& factors, std::vector<float> own) const {
    for (std::size_t c = 0; c < own.size(); ++c) own[c] = factors[c] * (own[c] - mean[c]) + shift[c];
    return own;
  }
};

// By their number of channels.
using BatchNorms = std::map<std::uint64_t, std::vector<BatchNorm>>;

std::optional<Members> members_by_name(Inventory& side, const std::string& variance) {
  for (const auto& words : kMemberWords) {
    const std::size_t at = variance.rfind(words.back());
    if (at == std::string::npos) continue;
    Members members{};
    for (std::size_t i = 0; i < members.size(); ++i) {
      const auto found = side.find(std::string(variance).replace(at, words.back().size(), words[i]));
      if (!found) return std::nullopt;
      members[i] = *found;
    }
    return members;
  }
  return std::nullopt;
}

std::optional<Members> members_by_operator(const Model& model, const Tensor& variance) {
  if (variance.used_by.empty()) return std::nullopt;
  const Use& use = variance.used_by.back();
  const Graph& graph = model.graphs[use.graph];
  const Node& node = graph.nodes[use.node];
  Members members{};
  if (node.type != "BatchNormalization" || use.port != members.size()) return std::nullopt;
  for (std::size_t i = 0; i < members.size(); ++i) {
    const std::vector<std::size_t>& values = node.inputs[i + 1].values;
    if (values.empty() || !graph.values[values.front()].tensor) return std::nullopt;
    members[i] = *graph.values[values.front()].tensor;
  }
  return members;
}

BatchNorms unpaired_batch_norms(Inventory& side) {
  BatchNorms norms;
  for (const std::size_t index : side.in_state(State::Free)) {
    const Tensor& variance = side.tensor(index);
    std::optional<Members> members = members_by_operator(side.model(), variance);
    if (!members) members = members_by_name(side, variance.name);
    const auto fits = [&](std::size_t i) { return side.tensor(i).values && side.tensor(i).count == variance.count; };
    if (!members || variance.count > kMostChannels || !std::all_of(members->begin(), members->end(), fits)) continue;
    const auto values = [&](std::size_t i) { return all_values(*side.tensor((*members)[i]).values); };
    norms[variance.count].push_back({*members, variance.name.substr(0, variance.name.find_last_of("./")), values(0),
                                     values(1), values(2), values(3)});
  }
  return norms;
}

// The sum of relative differences, each at most 1.
double misfit(const std::vector<float>& computed, const std::vector<float>& fitted) {
  double sum = 0;
  for (std::size_t c = 0; c < computed.size(); ++c) {
    const double relative = std::abs(1.0 * computed[c] - fitted[c]) / std::abs(computed[c]);
    sum += relative < 1 ? relative : computed[c] == fitted[c] ? 0 : 1;
  }
  return sum;
}

struct Fold {
  const BatchNorm* norm = nullptr;
  std::size_t axis = 0;
  std::vector<float> factors;
  double misfit = 0.25;  // For each channel. Dead channels and coarse codes fit badly, other normalizations far worse.

  void consider(const BatchNorm& candidate, double epsilon, std::size_t along, const std::vector<float>& fitted) {
    std::vector<float> computed = candidate.factors(epsilon);
    const double mean_misfit = diff::misfit(computed, fitted) / static_cast<double>(fitted.size());
    if (mean_misfit < misfit) *this = {&candidate, along, std::move(computed), mean_misfit};
  }
};

// It shows best in the channel that varies least.
double fitted_epsilon(const BatchNorm& norm, const std::vector<float>& fitted) {
  const auto c =
      static_cast<std::size_t>(std::min_element(norm.variance.begin(), norm.variance.end()) - norm.variance.begin());
  return std::pow(1.0 * norm.gain[c] / fitted[c], 2) - norm.variance[c];
}

Fold find_fold(Job& job, const Pair& pair, Which unfolded, const BatchNorms& norms) {
  Fold best;
  for (const std::size_t axis : channel_axes(pair)) {
    const auto of_size = norms.find(pair.aligned.shape[axis]);
    if (of_size == norms.end()) continue;
    const std::vector<float> fitted = fitted_factors(job, pair, axis, unfolded);
    for (const BatchNorm& norm : std::span(of_size->second).first(std::min(kMostTried, of_size->second.size()))) {
      for (const double epsilon : kUsualEpsilons) best.consider(norm, epsilon, axis, fitted);
    }
    if (best.norm == nullptr) continue;
    if (best.misfit > kFoldingError / 8) best.consider(*best.norm, fitted_epsilon(*best.norm, fitted), axis, fitted);
    break;
  }
  return best;
}

// The squared error as a share of the signal.
double distance(const std::vector<float>& computed, const std::vector<float>& stored) {
  const Comparison error = compare(computed.data(), stored.data(), computed.size());
  return static_cast<double>(error.error_squares / error.a_squares);
}

// For a bias that neither a name nor an operator ties to its weight.
std::optional<std::size_t> closest_vector(const std::vector<Operand>& vectors, const std::vector<float>& bias) {
  std::optional<std::size_t> closest;
  double least = kFurthestBias;
  for (const Operand& vector : std::span(vectors).first(std::min(kMostTried, vectors.size()))) {
    const double apart = distance(bias, all_values(*vector.values()));
    if (apart < least) std::tie(closest, least) = std::pair(vector.index, apart);
  }
  return closest;
}

// A quantized weight is too noisy to show which epsilon was used. Its bias does.
void refine_epsilon(Fold& fold, const std::vector<float>& own, const std::vector<float>& stored) {
  if (fold.misfit < kFoldingError) return;
  const auto error = [&](const std::vector<float>& factors) { return distance(fold.norm->bias(factors, own), stored); };
  for (const double epsilon : kUsualEpsilons) {
    std::vector<float> factors = fold.norm->factors(epsilon);
    if (error(factors) < error(fold.factors) / 2) fold.factors = std::move(factors);
  }
}

// The pair of the folded bias with what the other side's tensors make of it. `vectors` are free, and of its size.
std::optional<Pair> bias_pair(Pairing& pairing, const Pair& weight, Which unfolded, const std::vector<Operand>& vectors,
                              Fold& fold) {
  const std::size_t channels = fold.factors.size();
  Inventory& source = pairing.side(unfolded);
  Inventory& target = pairing.side(opposite(unfolded));
  const auto own = source.bias_of(weight.operand(unfolded).index, channels);
  const std::vector<float> before = own ? all_values(*source.tensor(*own).values) : std::vector<float>(channels);
  auto folded = target.bias_of(weight.operand(opposite(unfolded)).index, channels);
  if (!folded) folded = closest_vector(vectors, fold.norm->bias(fold.factors, before));
  if (!folded) return std::nullopt;
  refine_epsilon(fold, before, all_values(*target.tensor(*folded).values));
  std::vector<float> bias = fold.norm->bias(fold.factors, before);
  double squared_terms = 0;
  for (std::size_t c = 0; c < channels; ++c)
    squared_terms += std::pow(bias[c] - fold.norm->shift[c], 2) + std::pow(fold.norm->shift[c], 2);
  Pair pair{source.operand(own.value_or(fold.norm->members[1])), target.operand(*folded), weight.matched_by, Layout{}};
  if (unfolded == Which::B) std::swap(pair.a, pair.b);
  pair = adjusted(pair, {.kind = Adjustment::Kind::BatchNormShift, .side = unfolded, .source = fold.norm->name});
  Side& side = pair.side(unfolded);
  side.values = held_values(std::move(bias));
  // The terms may cancel, and their rounding does not.
  side.precision.floor +=
      std::max(side.precision.relative, kFoldingError) * std::sqrt(squared_terms / static_cast<double>(channels));
  return pair;
}

void fold_side(Job& job, Pairing& pairing, Which unfolded) {
  const BatchNorms norms = unpaired_batch_norms(pairing.side(unfolded));
  if (norms.empty()) return;
  std::map<std::size_t, Pair> biases;  // By the folded tensor.
  std::map<std::uint64_t, std::vector<Operand>> vectors;
  for (const Operand& weight : pairing.side(opposite(unfolded)).weights(State::Free)) {
    if (squeezed(weight.shape()).size() == 1) vectors[weight.count()].push_back(weight);
  }
  for (Pair& pair : pairing.pairs) {
    if (!pair.measured || pair.measured->is_explained() || pair.adjustment.kind != Adjustment::Kind::None ||
        unscaled_side(pair))
      continue;
    Fold fold = find_fold(job, pair, unfolded, norms);
    if (fold.norm == nullptr) continue;
    for (const std::size_t index : fold.norm->members) {
      if (pairing.side(unfolded).state(index) == State::Free) pairing.side(unfolded).set_state(index, State::Folded);
    }
    if (auto bias = bias_pair(pairing, pair, unfolded, vectors[fold.factors.size()], fold))
      biases.emplace(bias->operand(opposite(unfolded)).index, *bias);
    pair = adjusted(pair, {Adjustment::Kind::BatchNorm, unfolded, fold.axis, std::move(fold.factors), fold.norm->name});
    pair.side(unfolded).precision.relative += kFoldingError;
  }
  pairing.remove_if([&](const Pair& pair) { return biases.contains(pair.operand(opposite(unfolded)).index); });
  for (auto& [index, bias] : biases) pairing.add(bias.a, bias.b, bias.matched_by) = std::move(bias);
  measure_pending(job, pairing.pairs);
}

}  // namespace

void search_batch_norms(Job& job, Pairing& pairing) {
  for (const Which unfolded : {Which::A, Which::B}) fold_side(job, pairing, unfolded);
}

}  // namespace weighbridge::diff
