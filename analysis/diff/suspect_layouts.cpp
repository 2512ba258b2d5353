// A layout is held against the converter's convention where that is known, and otherwise against what the same
// conversion did to the other tensors.
#include <algorithm>
#include <map>

#include "analysis/diff/naming.h"
#include "analysis/diff/sample.h"
#include "analysis/diff/suspicions.h"
#include "analysis/diff/transforms.h"

namespace weighbridge::diff {
namespace {

using Kind = Layout::Kind;

constexpr std::uint64_t kMostHeads = 1024;

struct Complaint {
  std::string_view rule;
  std::string message;
};

std::string text_of(const Pair& pair, const Layout& layout) {
  return layout.kind == Kind::Same ? "" : layout_text(layout, pair.a.shape(), pair.b.shape());
}

bool fits_in(const Pair& pair, const Layout& layout) {
  return Sample(*pair.a.values()).distance(Sample(*pair.b.values(), layout)) <= kMatchingDistance;
}

Complaint departure(const Pair& pair, const Layout& expected, std::string_view source) {
  const Layout& found = *pair.layout;
  if (expected.permutes_heads() && found.kind == Kind::Same) {
    return {"head-permutation",
            fmt::format("Its rows are in their original order, but {} permutes them within each of {} heads: "
                        "the Q/K permutation was probably forgotten.",
                        source, expected.shape.front())};
  }
  if (found.permutes_heads()) {
    return {"head-permutation",
            fmt::format("It fits only after \"{}\", against {}: the Q/K permutation was probably applied "
                        "once too often, or the wrong way round.",
                        text_of(pair, found), source)};
  }
  if (found.kind == Kind::Same) {
    return {"transposed",
            fmt::format("It is not transposed, against {}: a {} was probably forgotten, which its shape does not show.",
                        source, text_of(pair, expected))};
  }
  return {"transposed", fmt::format("It fits only after a {}, against {}: it was probably transposed by mistake.",
                                    text_of(pair, found), source)};
}

// How often each layout occurs in some group of pairs, by its text.
class Tally {
 public:
  void add(const std::string& layout) {
    ++counts_[layout];
    ++total_;
  }
  // The layout of at least two, and of more than `share` of all but one.
  const std::string* habit(double share) const {
    const auto most = std::max_element(counts_.begin(), counts_.end(),
                                       [](const auto& x, const auto& y) { return x.second < y.second; });
    const bool is_habit = most != counts_.end() && most->second >= 2 && most->second > share * (total_ - 1);
    return is_habit ? &most->first : nullptr;
  }
  bool has(const std::string& layout) const { return counts_.contains(layout); }

 private:
  std::map<std::string, double> counts_;
  double total_ = 0;
};

class Habits {
 public:
  explicit Habits(std::span<const Pair> pairs) {
    for (const Pair& pair : pairs) {
      if (!pair.measured || is_far_apart(pair) || is_embedding(pair) || pair.matched_by == MatchedBy::Tied) continue;
      const std::string layout = text_of(pair, *pair.layout);
      families_[family_of(pair)].add(layout);
      peers_[peers_of(pair)].add(layout);
      if (is_matrix(pair) && !is_square(pair)) oblong_peers_[peers_of(pair)].add(layout);
      if (squeezed(pair.a.shape()) != squeezed(pair.b.shape())) shown_by_shapes_.add(layout);
    }
  }

  // The layout that others suggest for a pair whose shapes allow several, and who those others are.
  std::optional<std::pair<std::string, std::string_view>> suggestion(const Pair& pair) const {
    const std::string layout = text_of(pair, *pair.layout);
    // A converter that goes by shapes forgets the squares of every layer alike.
    const std::string* proven =
        is_matrix(pair) && !is_embedding(pair) ? habit_in(oblong_peers_, peers_of(pair), 1) : nullptr;
    if (proven != nullptr && *proven == "transpose") return std::pair(*proven, "every matrix that is not square");
    if (const std::string* habit = habit_in(families_, family_of(pair), 0.5); habit != nullptr && *habit != layout) {
      return std::pair(*habit, "the same tensor of the other layers");
    }
    if (layout.empty()) {
      const std::string* habit = is_embedding(pair) ? nullptr : habit_in(peers_, peers_of(pair), 0.99);
      return habit == nullptr ? std::nullopt : std::optional(std::pair(*habit, "all the other weights"));
    }
    if (shown_by_shapes_.has(layout)) return std::nullopt;
    if (pair.matched_by == MatchedBy::Name) return std::pair("", "its unchanged name and shape");
    const std::string* habit = pair.layout->permutes_heads() ? nullptr : habit_in(peers_, peers_of(pair), 0.5);
    return habit == nullptr ? std::nullopt : std::optional(std::pair(*habit, "most of the other weights"));
  }

 private:
  using Group = std::pair<std::string, Shape>;
  using Tallies = std::map<Group, Tally>;

  // A table that is looked up keeps its layout when the matrices around it change theirs.
  static bool is_embedding(const Pair& pair) { return mentions(pair.a.tensor->name, {"emb", "Emb", "wte", "wpe"}); }
  static bool is_matrix(const Pair& pair) { return pair.a.tensor->role == Role::Weight && pair.a.shape().size() == 2; }
  static bool is_square(const Pair& pair) { return pair.a.shape().front() == pair.a.shape().back(); }
  static Group family_of(const Pair& pair) {
    const std::string& name = own_name(*pair.a.tensor);
    return {is_anonymous(name) ? name : family_name(name), pair.a.shape()};
  }
  static Group peers_of(const Pair& pair) {
    return {"", {static_cast<std::uint64_t>(pair.matched_by), pair.a.tensor->shape.size()}};
  }
  static const std::string* habit_in(const Tallies& tallies, const Group& group, double share) {
    const auto found = tallies.find(group);
    return found == tallies.end() ? nullptr : found->second.habit(share);
  }

  Tallies families_;
  Tallies peers_;
  Tallies oblong_peers_;
  Tally shown_by_shapes_;
};

std::optional<Complaint> against_habits(const Pair& pair, const Habits& habits, const Conventions& conventions) {
  const auto suggestion = habits.suggestion(pair);
  if (!suggestion) return std::nullopt;
  std::vector<Layout> layouts = rearrangements(pair.a.shape(), pair.b.shape(), conventions.head_counts(pair));
  layouts.emplace_back();
  for (const Layout& layout : layouts) {
    if (text_of(pair, layout) != suggestion->first || layout == pair.layout || fits_in(pair, layout)) continue;
    return departure(pair, layout, suggestion->second);
  }
  return std::nullopt;
}

// Names the head count with which a Q or K that does not fit would.
std::optional<Complaint> other_head_count(const Pair& pair, const Conventions& conventions) {
  const Projection projection = projection_of(own_name(*pair.a.tensor));
  if (projection != Projection::Query && projection != Projection::Key) return std::nullopt;
  const std::vector<std::uint64_t> declared = conventions.head_counts(pair);
  for (std::uint64_t heads = 1; heads <= kMostHeads; ++heads) {
    for (const Layout& layout : head_permutations(pair.a.tensor->shape, pair.b.tensor->shape, heads)) {
      if (layout == pair.layout || !fits_in(pair, layout) || fits_in(pair, *pair.layout)) continue;
      return Complaint{
          "head-permutation",
          fmt::format("It would fit after \"{}\", but the files declare {}: the Q/K permutation probably used the "
                      "wrong head count, "
                      "or was applied on one side only.",
                      text_of(pair, layout),
                      declared.empty() ? "no head count" : fmt::format("{} heads for it", declared.front()))};
    }
  }
  return std::nullopt;
}

bool is_shape_transposed(const Pair& pair) {
  if (pair.a.tensor->shape == pair.b.tensor->shape) return false;
  const Shape a = squeezed(pair.a.shape());
  const Shape b = squeezed(pair.b.shape());
  return a != b && std::is_permutation(a.begin(), a.end(), b.begin(), b.end());
}

// Converters merge or split neighbouring axes. Any other reshape cuts the rows at other places.
bool is_recut(const Pair& pair) {
  if (pair.a.tensor->shape == pair.b.tensor->shape || pair.has_weak_evidence || pair.a.count() == 0) return false;
  const Shape a = squeezed(pair.a.shape());
  const Shape b = squeezed(pair.b.shape());
  return pair.a.tensor->role == Role::Weight && !merges_into(a, b) && !merges_into(b, a);
}

std::optional<Complaint> complaint_about(const Pair& pair, const std::optional<Habits>& habits,
                                         const Conventions& conventions) {
  if (const auto configured = conventions.contradicted_head_count(pair)) {
    return Complaint{"head-permutation",
                     fmt::format("The GGUF file declares {} heads for it, but config.json {}: its rows will be divided "
                                 "among the wrong heads.",
                                 conventions.head_counts(pair).front(), *configured)};
  }
  if (is_far_apart(pair)) return pair.a.section || pair.b.section ? std::nullopt : other_head_count(pair, conventions);
  if (pair.matched_by == MatchedBy::Rule || pair.matched_by == MatchedBy::Tied) return std::nullopt;
  if (pair.layout->kind == Kind::Same && is_shape_transposed(pair)) {
    return Complaint{"transposed",
                     fmt::format("Its shape went from {} to {}, but its values did not move: it was probably reshaped "
                                 "where it should have been transposed.",
                                 to_text(pair.a.shape()), to_text(pair.b.shape()))};
  }
  if (pair.layout->kind == Kind::Same && is_recut(pair)) {
    return Complaint{"shape", fmt::format("It was reshaped from {} to {}, which neither merges nor splits axes.",
                                          to_text(pair.a.shape()), to_text(pair.b.shape()))};
  }
  if (const std::optional<Layout> expected = conventions.layout_of(pair)) {
    if (expected == pair.layout || fits_in(pair, *expected)) return std::nullopt;
    return departure(pair, *expected, conventions.source());
  }
  if (!habits || squeezed(pair.a.shape()) != squeezed(pair.b.shape())) return std::nullopt;
  return against_habits(pair, *habits, conventions);
}

}  // namespace

void suspect_layouts(std::span<const Pair> pairs, const Conventions& conventions, std::vector<Suspicion>& found) {
  std::optional<Habits> habits;
  const auto is_rearranged = [](const Pair& pair) { return pair.layout && pair.layout->kind != Kind::Same; };
  if (std::any_of(pairs.begin(), pairs.end(), is_rearranged)) habits.emplace(pairs);
  for (std::size_t index = 0; index < pairs.size(); ++index) {
    if (!pairs[index].measured) continue;
    if (auto complaint = complaint_about(pairs[index], habits, conventions)) {
      found.push_back({index, complaint->rule, std::move(complaint->message)});
    }
  }
}

}  // namespace weighbridge::diff
