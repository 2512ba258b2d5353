#include "analysis/diff/suspicions.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/diff/likeness.h"
#include "analysis/diff/naming.h"
#include "analysis/diff/transforms.h"
#include "analysis/names.h"

namespace weighbridge::diff {
namespace {

using State = Inventory::State;

constexpr double kSurelyElsewhere = 0.1;  // Of the distance between samples.

std::vector<Operand> all_weights(const Inventory& side) {
  std::vector<Operand> weights = side.weights(State::Paired);
  for (const Operand& weight : side.weights(State::Free)) weights.push_back(weight);
  return weights;
}

bool is_paired_by_content_alone(const Pair& pair) {
  return pair.matched_by == MatchedBy::Content && !pair.has_weak_evidence && !pair.a.section && !pair.b.section;
}

// Gains near 1 are close whichever layer they come from.
bool may_hold_another(const Pair& pair) {
  if (pair.matched_by == MatchedBy::Tied || pair.a.section) return false;
  const bool is_unexplained_vector =
      pair.measured && !pair.measured->is_explained() && pair.a.tensor->shape.size() == 1;
  return is_far_apart(pair) || (is_unexplained_vector && pair.measured->error.sqnr_db() < 26);
}

// Looks in all of A for what B holds in the pairs that do not fit.
void suspect_swaps(Job& job, const Pairing& pairing, const Conventions& conventions, std::vector<Suspicion>& found) {
  std::vector<std::size_t> misfits;
  std::vector<Operand> of_b;
  for (std::size_t index = 0; index < pairing.pairs.size(); ++index) {
    if (!may_hold_another(pairing.pairs[index])) continue;
    misfits.push_back(index);
    of_b.push_back(pairing.pairs[index].b);
  }
  if (misfits.empty()) return;
  const std::vector<Operand> of_a = all_weights(pairing.a);
  std::vector<Likeness> strays = find_likenesses(job, of_a, of_b, Wanted::ForEachOfB, conventions.head_counts());
  std::set<std::pair<std::size_t, std::size_t>> moves;  // In A: from where, to where.
  std::erase_if(strays, [&](const Likeness& stray) {
    const Pair& pair = pairing.pairs[misfits[stray.b]];
    return !stray.is_telling || stray.distance > kSurelyElsewhere || of_a[stray.a].index == pair.a.index ||
           best_layout(pair.a, pair.b, conventions.head_counts()).distance <= 2 * stray.distance;
  });
  for (const Likeness& stray : strays) moves.emplace(of_a[stray.a].index, pairing.pairs[misfits[stray.b]].a.index);
  for (const Likeness& stray : strays) {
    const Pair& pair = pairing.pairs[misfits[stray.b]];
    const bool is_mutual = moves.contains({pair.a.index, of_a[stray.a].index});
    found.push_back(
        {misfits[stray.b], "swapped",
         fmt::format("B's {} holds the values of A's {}: {}.", pair.b.label(), of_a[stray.a].label(),
                     is_mutual ? "the two were probably swapped" : "it was probably written under the wrong name")});
  }
}

// Most layers may show how an unknown converter renames: one family of names to another, keeping the numbers.
void suspect_renames(const Pairing& pairing, std::vector<Suspicion>& found) {
  struct Family {
    std::vector<std::size_t> pairs;
    std::map<std::string, std::size_t> renames;  // Of those that keep their numbers.
  };
  boost::unordered_flat_map<std::string, Family> families;
  for (std::size_t index = 0; index < pairing.pairs.size(); ++index) {
    const Pair& pair = pairing.pairs[index];
    const std::string& a = own_name(*pair.a.tensor);
    const std::string& b = own_name(*pair.b.tensor);
    if (!is_paired_by_content_alone(pair) || is_anonymous(a) || is_anonymous(b)) continue;
    Family& family = families[family_name(a)];
    family.pairs.push_back(index);
    if (numbers_in(a) == numbers_in(b)) ++family.renames[family_name(b)];
  }
  std::map<std::string, const Tensor*> in_b;
  for (const auto& [name, family] : families) {
    for (const auto& [renamed, count] : family.renames) {
      if (count < 3 || 5 * count < 3 * family.pairs.size() || count == family.pairs.size()) continue;
      if (in_b.empty()) {
        for (const Tensor& tensor : pairing.b.model().tensors)
          in_b.emplace(family_name(own_name(tensor)) + numbers_in(own_name(tensor)), &tensor);
      }
      for (const std::size_t index : family.pairs) {
        const Pair& pair = pairing.pairs[index];
        const auto expected = in_b.find(renamed + numbers_in(own_name(*pair.a.tensor)));
        if (expected == in_b.end() || expected->second == pair.b.tensor || expected->second->count != pair.a.count())
          continue;
        found.push_back(
            {index, "swapped",
             fmt::format(
                 "Going by the other layers it should be B's {}, but its values are in {}: two were probably swapped.",
                 expected->second->name, pair.b.label())});
      }
    }
  }
}

// However layers are renumbered, they keep their order, or reverse it as some decoders' do.
void suspect_layer_order(std::span<const Pair> pairs, std::vector<Suspicion>& found) {
  struct Move {
    std::uint64_t from;
    std::uint64_t to;
    std::size_t pair;
  };
  std::map<std::pair<std::string, std::string>, std::vector<Move>> families;
  for (std::size_t index = 0; index < pairs.size(); ++index) {
    if (!is_paired_by_content_alone(pairs[index])) continue;
    const std::string& a = own_name(*pairs[index].a.tensor);
    const std::string& b = own_name(*pairs[index].b.tensor);
    const auto from = layer_number(a);
    const auto to = layer_number(b);
    if (from && to) families[{family_name(a), family_name(b)}].push_back({*from, *to, index});
  }
  const auto by_source = [](const Move& x, const Move& y) { return std::tie(x.from, x.to) < std::tie(y.from, y.to); };
  const auto by_target = [](const Move& x, const Move& y) { return x.to < y.to; };
  for (auto& [names, moves] : families) {
    std::sort(moves.begin(), moves.end(), by_source);
    const bool keeps_range = moves.front().from == moves.back().to && moves.back().from == moves.front().to;
    const bool may_be_decoder = !keeps_range || mentions(names.first, {"up.", "up_"});
    if (may_be_decoder && std::is_sorted(moves.rbegin(), moves.rend(), by_target)) continue;
    std::vector<Move> due = moves;
    std::stable_sort(due.begin(), due.end(), by_target);
    for (std::size_t place = 0; place < moves.size(); ++place) {
      const Pair& pair = pairs[moves[place].pair];
      const Operand& expected = pairs[due[place].pair].b;
      if (moves[place].to == due[place].to || expected.count() != pair.a.count() ||
          best_layout(pair.a, expected).distance <= kSurelyElsewhere)
        continue;
      found.push_back({moves[place].pair, "swapped",
                       fmt::format("By the order of the layers it should be in B's layer {}, but its values are in "
                                   "layer {}: layers were probably swapped, or sorted as text.",
                                   due[place].to, moves[place].to)});
    }
  }
}

// Two weights may keep their names and values, and each be wired to the other's operator.
void suspect_wiring(const Pairing& pairing, std::vector<Suspicion>& found) {
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> moves;
  for (std::size_t index = 0; index < pairing.pairs.size(); ++index) {
    const Node* in_a = layer_of(pairing.a.model(), *pairing.pairs[index].a.tensor);
    const Node* in_b = layer_of(pairing.b.model(), *pairing.pairs[index].b.tensor);
    // Only a module's path says which operator it is; other names come from a counter.
    if (in_a != nullptr && in_b != nullptr && in_a->name.starts_with('/') && in_a->name != in_b->name)
      moves[{in_a->name, in_b->name}] = index;
  }
  for (const auto& [nodes, index] : moves) {
    if (!moves.contains({nodes.second, nodes.first})) continue;
    found.push_back({index, "swapped",
                     fmt::format("In A it is read by {}, but in B by {}: their weights were probably swapped.",
                                 nodes.first, nodes.second)});
  }
}

std::optional<std::string> misnamed(const Pair& pair) {
  if (!is_paired_by_content_alone(pair)) return std::nullopt;
  const Projection in_a = projection_of(own_name(*pair.a.tensor));
  const Projection in_b = projection_of(own_name(*pair.b.tensor));
  if (in_a == Projection::None || in_b == Projection::None || in_a == in_b) return std::nullopt;
  return fmt::format("Its values are in B's {}, which is named as another projection: two were probably swapped.",
                     pair.b.label());
}

std::optional<std::string> wrong_offset(const Pair& pair, const Conventions& conventions) {
  const bool is_added = pair.adjustment.kind == Adjustment::Kind::AddOne;
  const std::string_view larger = letter(opposite(pair.adjustment.side));
  const std::optional<bool> expected = conventions.adds_one(pair);
  if (expected == true && !is_added && pair.measured->is_explained() && pair.measured->error.rmse() < 0.5) {
    return fmt::format("It is unchanged, but {} adds 1 to norms: the +1 was probably forgotten.", conventions.source());
  }
  if (!is_added || pair.matched_by == MatchedBy::Rule) return std::nullopt;
  const bool is_usual =
      expected ? *expected && conventions.gguf_side() != pair.adjustment.side : pair.matched_by != MatchedBy::Name;
  if (is_usual) return std::nullopt;
  return fmt::format(
      "Every value in {} is larger by 1, which {} does not call for: a norm's +1 was probably applied by mistake.",
      larger, expected ? conventions.source() : "its unchanged name");
}

std::optional<std::string> unexplained_scale(const Pair& pair) {
  if (pair.adjustment.kind != Adjustment::Kind::Scale || unscaled_side(pair)) return std::nullopt;
  return fmt::format(
      "It fits only after \"{}\", and neither unscaled integers nor a folded batch normalization account for that.",
      pair.transform());
}

// Whether the names say that `later` belongs before `earlier` in a fused or stacked tensor.
bool is_out_of_order(const std::string& earlier, const std::string& later) {
  if (family_name(earlier) == family_name(later)) return !is_anonymous(later) && is_naturally_before(later, earlier);
  return projection_of(later) != Projection::None && projection_of(later) < projection_of(earlier);
}

// The sections of one tensor must cover it, in the order of their partners' names.
void suspect_sections(std::span<const Pair> pairs, Which fused, std::vector<Suspicion>& found) {
  std::map<std::size_t, std::map<std::uint64_t, std::size_t>> by_tensor;
  for (std::size_t index = 0; index < pairs.size(); ++index) {
    const Operand& operand = pairs[index].operand(fused);
    if (operand.section) by_tensor[operand.index][operand.section->first] = index;
  }
  for (const auto& [tensor, sections] : by_tensor) {
    std::uint64_t covered = 0;
    const Pair* previous = nullptr;
    for (const auto& [first, index] : sections) {
      const Pair& pair = pairs[index];
      covered += pair.operand(fused).count();
      if (pair.has_weak_evidence) continue;
      const std::string& name = own_name(*pair.operand(opposite(fused)).tensor);
      const std::string& before = previous == nullptr ? name : own_name(*previous->operand(opposite(fused)).tensor);
      if (is_out_of_order(before, name)) {
        found.push_back({index, "swapped",
                         fmt::format("In {}'s {}, {} comes after {}: they were probably swapped.", letter(fused),
                                     pair.operand(fused).tensor->name, name, before)});
      }
      previous = &pair;
    }
    const Tensor& whole = *pairs[sections.begin()->second].operand(fused).tensor;
    if (covered == whole.count) continue;
    found.push_back({sections.begin()->second, "unpaired",
                     fmt::format("Only {} of the {} values of {}'s {} are found in {}.", covered, whole.count,
                                 letter(fused), whole.name, letter(opposite(fused)))});
  }
}

}  // namespace

std::vector<Suspicion> find_suspicions(Job& job, const Pairing& pairing, const Conventions& conventions) {
  std::vector<Suspicion> found;
  suspect_swaps(job, pairing, conventions, found);
  suspect_renames(pairing, found);
  suspect_layer_order(pairing.pairs, found);
  suspect_wiring(pairing, found);
  suspect_layouts(pairing.pairs, conventions, found);
  for (const Which fused : {Which::A, Which::B}) suspect_sections(pairing.pairs, fused, found);
  for (std::size_t index = 0; index < pairing.pairs.size(); ++index) {
    const Pair& pair = pairing.pairs[index];
    if (!pair.measured) continue;
    if (auto message = misnamed(pair)) found.push_back({index, "swapped", std::move(*message)});
    if (auto message = wrong_offset(pair, conventions)) found.push_back({index, "norm-offset", std::move(*message)});
    if (auto message = unexplained_scale(pair)) found.push_back({index, "scaled", std::move(*message)});
  }
  // Several signs may point to one fault.
  std::set<std::pair<std::size_t, std::string_view>> seen;
  std::erase_if(found,
                [&](const Suspicion& suspicion) { return !seen.emplace(suspicion.pair, suspicion.rule).second; });
  return found;
}

}  // namespace weighbridge::diff
