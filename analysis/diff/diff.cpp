#include "analysis/diff/diff.h"

#include <algorithm>

#include "analysis/diff/suspicions.h"
#include "analysis/diff/transforms.h"

namespace weighbridge::diff {
namespace {

using State = Inventory::State;

constexpr double kLeastContentCosine = 0.9;

// Whether all the values bear out what a sample of them proposed.
bool is_borne_out(const Pair& pair) {
  if (pair.has_weak_evidence) return pair.measured->is_explained() && !pair.adjustment.scales();
  return pair.matched_by != MatchedBy::Content || pair.adjustment.kind == Adjustment::Kind::BatchNormShift ||
         pair.measured->error.cosine() > kLeastContentCosine;
}

// Measures the pairs from `first` on, and finds their transforms.
void settle(Job& job, Pairing& pairing, std::size_t first, const Conventions& conventions) {
  if (first == pairing.pairs.size()) return;
  const std::span<Pair> added = std::span(pairing.pairs).subspan(first);
  lay_out(job, added, conventions);
  measure_pending(job, added);
  search_layouts(job, added, conventions);
  search_functions(job, added);
  if (first == 0) search_batch_norms(job, pairing);
  search_scales(job, std::span(pairing.pairs).subspan(first));
  search_bias_scales(job, pairing);
  pairing.remove_if([](const Pair& pair) { return !is_borne_out(pair); });
}

void pair_last_resorts(Pairing& pairing) {
  for (const auto& proposal : pairing.last_resorts) {
    if (pairing.a.state(proposal.a) == State::Free && pairing.b.state(proposal.b) == State::Free) pairing.add(proposal);
  }
}

// Unrelated models share zero biases and gains of one. Those count only beside something that does tell.
void drop_coincidences(Pairing& pairing) {
  const auto is_weak = [](const Pair& pair) { return pair.has_weak_evidence; };
  const bool is_all_paired = pairing.a.weights(State::Free).empty() || pairing.b.weights(State::Free).empty();
  if (!is_all_paired && std::all_of(pairing.pairs.begin(), pairing.pairs.end(), is_weak)) pairing.remove_if(is_weak);
}

std::vector<Unpaired> unpaired_of(const Inventory& side) {
  std::vector<Unpaired> unpaired;
  for (std::size_t index = 0; index < side.model().tensors.size(); ++index) {
    const State state = side.state(index);
    if (state == State::Free || state == State::Folded) unpaired.push_back({index, state == State::Folded});
  }
  return unpaired;
}

void sort_in_order_of_a(std::vector<Pair>& pairs) {
  const auto is_before = [](const Pair& x, const Pair& y) {
    const auto place = [](const Pair& pair) {
      return std::tuple(pair.a.index, pair.a.section ? pair.a.section->first : 0, pair.b.index);
    };
    return place(x) < place(y);
  };
  if (!std::is_sorted(pairs.begin(), pairs.end(), is_before)) std::sort(pairs.begin(), pairs.end(), is_before);
}

}  // namespace

Diff diff_models(Job& job, const Model& a, const Model& b, const Options& options) {
  const Conventions conventions(a, b);
  Pairing pairing{Inventory(a, options.ignored), Inventory(b, options.ignored)};
  const bool is_anything_left = pairing.a.has(State::Free) || pairing.b.has(State::Free);
  if (!options.ignored.empty() && !is_anything_left)
    fail(Failure::BadRequest, "ignore leaves no tensor to compare: use a narrower glob");
  pairing.pairs.reserve(std::min(a.tensors.size(), b.tensors.size()));
  const auto round = [&](const auto& stages) {
    const std::size_t first = pairing.pairs.size();
    stages();
    settle(job, pairing, first, conventions);
  };
  // Matrices come first: a fold that is found in them accounts for vectors that would otherwise pair wrongly.
  round([&] {
    pair_by_rules(pairing, options.rules);
    pair_by_names(pairing);
    pair_by_position(job, pairing);
    pair_by_content(job, pairing, 2);
    pair_sections(job, pairing, 2);
  });
  round([&] {
    pair_by_content(job, pairing, 0);
    pair_sections(job, pairing, 1);
  });
  drop_coincidences(pairing);
  round([&] {
    pair_last_resorts(pairing);
    pair_copies(job, pairing);
  });
  sort_in_order_of_a(pairing.pairs);
  std::vector<Suspicion> suspicions = find_suspicions(job, pairing, conventions);
  return {std::move(pairing.pairs), unpaired_of(pairing.a), unpaired_of(pairing.b), std::move(suspicions)};
}

}  // namespace weighbridge::diff
