// Pairs by values alone. These pairs are proposals until all their values have been compared.
#include <algorithm>
#include <map>
#include <set>

#include "analysis/diff/likeness.h"
#include "analysis/diff/pairing.h"

namespace weighbridge::diff {
namespace {

using State = Inventory::State;

constexpr std::size_t kMostSectionShapes = 64;
constexpr std::size_t kMostSections = 1 << 17;

std::vector<Operand> free_weights(const Inventory& side, std::size_t least_rank) {
  std::vector<Operand> weights = side.weights(State::Free);
  std::erase_if(weights, [&](const Operand& weight) {
    const Shape& shape = weight.tensor->shape;
    return shape.size() - static_cast<std::size_t>(std::count(shape.begin(), shape.end(), 1)) < least_rank;
  });
  return weights;
}

void add(Pairing& pairing, const Operand& a, const Operand& b, const Likeness& likeness, MatchedBy matched_by) {
  Pair& pair = pairing.add(a, b, matched_by);
  pair.has_weak_evidence = !likeness.is_telling;
  pair = laid_out(pair, likeness.layout);
}

// The axis of `whole` along which tensors of shape `part` could lie in it, and how many indices each would take.
std::optional<Section> first_section(const Shape& whole, const Shape& part) {
  const Shape sizes = squeezed(whole);
  if (sizes.empty() || part.empty()) return std::nullopt;
  const auto is_long = [](std::uint64_t size) { return size > 1; };
  const auto first_axis = static_cast<std::size_t>(std::find_if(whole.begin(), whole.end(), is_long) - whole.begin());
  const auto last_axis =
      static_cast<std::size_t>(whole.rend() - std::find_if(whole.rbegin(), whole.rend(), is_long)) - 1;
  if (std::equal(sizes.begin() + 1, sizes.end(), part.begin(), part.end())) return Section{first_axis, 0, 1};
  if (part.front() < sizes.front() && std::equal(sizes.begin() + 1, sizes.end(), part.begin() + 1, part.end())) {
    return Section{first_axis, 0, part.front()};
  }
  if (part.back() < sizes.back() && std::equal(sizes.begin(), sizes.end() - 1, part.begin(), part.end() - 1)) {
    return Section{last_axis, 0, part.back()};
  }
  return std::nullopt;
}

// Equal sections if there are tensors enough for them. Besides, a large one may come first and two small ones last,
// as Q, K and V do with grouped queries.
std::set<std::uint64_t> section_starts(std::uint64_t length, std::uint64_t size, std::size_t tensors) {
  std::set<std::uint64_t> starts = {0, length - size};
  if (length >= 2 * size) starts.insert(length - 2 * size);
  if (length % size != 0 || length / size > 2 * tensors + 2) return starts;
  for (std::uint64_t first = 0; first < length; first += size) starts.insert(first);
  return starts;
}

std::vector<Operand> possible_sections(const std::vector<Operand>& wholes, const std::vector<Operand>& parts) {
  std::map<Shape, std::size_t> shapes;
  for (const Operand& part : parts) {
    if (shapes.size() >= kMostSectionShapes) break;
    const Shape shape = squeezed(part.tensor->shape);
    ++shapes[shape];
    if (shape.size() == 2 && shape[0] != shape[1]) ++shapes[{shape[1], shape[0]}];
  }
  std::vector<Operand> sections;
  for (const Operand& whole : wholes) {
    for (const auto& [shape, tensors] : shapes) {
      const std::optional<Section> first = first_section(whole.tensor->shape, shape);
      if (!first || sections.size() >= kMostSections) continue;
      for (const std::uint64_t start : section_starts(whole.tensor->shape[first->axis], first->size, tensors)) {
        sections.push_back({whole.index, whole.tensor, Section{first->axis, start, first->size}});
      }
    }
  }
  return sections;
}

// The sections of one tensor that are taken.
class Cuts {
 public:
  bool take(const Section& section) {
    const auto next = ends_.lower_bound(section.first);
    const bool overlaps = (next != ends_.end() && next->first < section.first + section.size) ||
                          (next != ends_.begin() && std::prev(next)->second > section.first);
    if (overlaps || (!ends_.empty() && section.axis != axis_)) return false;
    axis_ = section.axis;
    ends_.emplace(section.first, section.first + section.size);
    return true;
  }

 private:
  std::size_t axis_ = 0;
  std::map<std::uint64_t, std::uint64_t> ends_;
};

void pair_sections_of(Job& job, Pairing& pairing, Which fused, std::size_t least_rank) {
  const std::vector<Operand> parts = free_weights(pairing.side(opposite(fused)), least_rank);
  if (parts.empty()) return;
  const std::vector<Operand> sections = possible_sections(free_weights(pairing.side(fused), least_rank), parts);
  const std::vector<Operand>& a = fused == Which::A ? sections : parts;
  const std::vector<Operand>& b = fused == Which::A ? parts : sections;
  std::map<std::size_t, Cuts> cuts;
  for (const Likeness& likeness : find_likenesses(job, a, b, Wanted::OneToOne)) {
    const Operand& section = sections[fused == Which::A ? likeness.a : likeness.b];
    if (cuts[section.index].take(*section.section))
      add(pairing, a[likeness.a], b[likeness.b], likeness, MatchedBy::Content);
  }
}

}  // namespace

void pair_by_content(Job& job, Pairing& pairing, std::size_t least_rank) {
  const std::vector<Operand> a = free_weights(pairing.a, least_rank);
  const std::vector<Operand> b = free_weights(pairing.b, least_rank);
  for (const Likeness& likeness : find_likenesses(job, a, b, Wanted::OneToOne)) {
    add(pairing, a[likeness.a], b[likeness.b], likeness, MatchedBy::Content);
  }
}

void pair_sections(Job& job, Pairing& pairing, std::size_t least_rank) {
  for (const Which fused : {Which::A, Which::B}) pair_sections_of(job, pairing, fused, least_rank);
}

void pair_copies(Job& job, Pairing& pairing) {
  for (const Which copy : {Which::A, Which::B}) {
    if (pairing.side(copy).weights(State::Free).empty()) continue;
    const std::vector<Operand> a = pairing.a.weights(copy == Which::A ? State::Free : State::Paired);
    const std::vector<Operand> b = pairing.b.weights(copy == Which::B ? State::Free : State::Paired);
    for (const Likeness& likeness :
         find_likenesses(job, a, b, copy == Which::A ? Wanted::ForEachOfA : Wanted::ForEachOfB)) {
      add(pairing, a[likeness.a], b[likeness.b], likeness, MatchedBy::Tied);
      pairing.pairs.back().has_weak_evidence = true;  // Being similar is not being a copy.
    }
  }
}

}  // namespace weighbridge::diff
