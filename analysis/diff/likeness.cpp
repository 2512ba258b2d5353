// Locality-sensitive hashing: operands of one size are sorted by a few bits of their samples, again and again with
// other bits, and only those that land together are looked at.
#include "analysis/diff/likeness.h"

#include <algorithm>
#include <bit>
#include <map>
#include <random>

#include "analysis/diff/sample.h"
#include "analysis/task_graph.h"

namespace weighbridge::diff {
namespace {

constexpr std::size_t kMostPairsToTryAll = 4096;
constexpr int kRounds = 32;                  // Among 10,000, all of them miss a cosine of 0.97 once in a million.
constexpr std::size_t kMostNeighbours = 24;  // Looked at in a crowd of equal keys.
constexpr std::size_t kMostShapes = 16;      // Of one size.
constexpr std::size_t kSamplesInTask = 64;
constexpr double kSettlingDistance = 0.02;  // With such a match, an operand looks no further.
constexpr double kRivalRatio = 2;
constexpr int kMostDifferingBits = 40;

using Indices = std::vector<std::size_t>;

struct Candidate {
  std::size_t index;
  Sample sample;
};
using Candidates = std::vector<const Candidate*>;

struct Keyed {
  std::uint64_t key;
  const Candidate* candidate;
  auto operator<=>(const Keyed&) const = default;
};

std::vector<Keyed> sorted_by_bits(const Candidates& candidates, const Sample::Bits& mask) {
  std::vector<Keyed> keyed;
  keyed.reserve(candidates.size());
  for (const Candidate* candidate : candidates) {
    const Sample::Bits& bits = candidate->sample.bits();
    keyed.push_back({(bits[0] & mask[0]) + (bits[1] & mask[1]) * 0x9E3779B97F4A7C15, candidate});
  }
  std::sort(keyed.begin(), keyed.end());
  return keyed;
}

class Search {
 public:
  Search(Job& job, std::span<const Operand> a, std::span<const Operand> b, Wanted wanted,
         std::span<const std::uint64_t> head_counts)
      : job_(job),
        a_(a),
        b_(b),
        wanted_(wanted),
        head_counts_(head_counts),
        settled_a_(a.size()),
        settled_b_(b.size()) {}

  std::vector<Likeness> run() {
    std::map<std::uint64_t, std::pair<Indices, Indices>> by_count;
    for (std::size_t i = 0; i < a_.size(); ++i) by_count[a_[i].count()].first.push_back(i);
    for (std::size_t i = 0; i < b_.size(); ++i) by_count[b_[i].count()].second.push_back(i);
    for (const auto& [count, group] : by_count) {
      if (group.first.empty() || group.second.empty()) continue;
      sample_size_ = std::min<std::uint64_t>(count, Sample::kSize);
      const std::vector<Candidate> of_a = sampled(a_, group.first, {});
      // Equal bits are by far the usual case, and the cheapest, so every layout gets that try first.
      for (const bool is_thorough : {false, true}) search_layouts(of_a, group.second, is_thorough);
    }
    return std::move(found_);
  }

 private:
  std::vector<Candidate> sampled(std::span<const Operand> operands, const Indices& indices,
                                 const Layout& layout) const {
    std::vector<Candidate> candidates(indices.size());
    job_.plan(indices.size() * Sample::kSize);
    run_in_parallel(job_, divide_up(indices.size(), kSamplesInTask), [&](std::size_t task) {
      for (std::size_t i = task * kSamplesInTask; i < std::min(indices.size(), (task + 1) * kSamplesInTask); ++i) {
        candidates[i] = {indices[i], Sample(*operands[indices[i]].values(), layout)};
      }
    });
    job_.advance(indices.size() * Sample::kSize);
    return candidates;
  }

  void search_layouts(const std::vector<Candidate>& of_a, const Indices& of_b, bool is_thorough) {
    Candidates all;
    for (const Candidate& candidate : of_a) all.push_back(&candidate);
    search(all, of_b, {}, is_thorough);
    std::map<Shape, Candidates> shapes_of_a;
    std::map<Shape, Indices> shapes_of_b;
    for (const Candidate* candidate : all) {
      if (settled_a_[candidate->index] || shapes_of_a.size() > kMostShapes) continue;
      shapes_of_a[squeezed(a_[candidate->index].shape())].push_back(candidate);
    }
    for (const std::size_t index : of_b) {
      if (!settled_b_[index] && shapes_of_b.size() <= kMostShapes)
        shapes_of_b[squeezed(b_[index].shape())].push_back(index);
    }
    for (const auto& [a_shape, candidates] : shapes_of_a) {
      for (const auto& [b_shape, indices] : shapes_of_b) {
        for (const Layout& layout : rearrangements(a_shape, b_shape, head_counts_))
          search(candidates, indices, layout, is_thorough);
      }
    }
  }

  void search(Candidates of_a, Indices indices_of_b, const Layout& layout, bool is_thorough) {
    std::erase_if(of_a, [&](const Candidate* candidate) { return settled_a_[candidate->index]; });
    std::erase_if(indices_of_b, [&](std::size_t index) { return settled_b_[index]; });
    if (of_a.empty()) return;
    const std::vector<Candidate> samples = sampled(b_, indices_of_b, layout);
    Candidates of_b;
    for (const Candidate& candidate : samples) of_b.push_back(&candidate);
    if (!is_thorough) return search_by_bits(of_a, of_b, {~0ULL, ~0ULL}, layout);
    for (int round = 0; round < kRounds && of_a.size() * of_b.size() > kMostPairsToTryAll; ++round) {
      job_.stop_if_cancelled();
      search_by_bits(of_a, of_b, random_mask(std::bit_width(std::max(of_a.size(), of_b.size())) - 2), layout);
      std::erase_if(of_a, [&](const Candidate* candidate) { return settled_a_[candidate->index]; });
      std::erase_if(of_b, [&](const Candidate* candidate) { return settled_b_[candidate->index]; });
    }
    if (of_a.size() * of_b.size() > kMostPairsToTryAll) return;
    for (const Candidate* x : of_a) {
      for (const Candidate* y : of_b) look_at(*x, *y, layout);
    }
  }

  Sample::Bits random_mask(std::size_t bits) {
    Sample::Bits mask{};
    for (std::size_t i = 0; i < bits; ++i) {
      const std::size_t bit = random_() % sample_size_;
      mask[bit / 64] |= std::uint64_t{1} << (bit % 64);
    }
    return mask;
  }

  void search_by_bits(const Candidates& of_a, const Candidates& of_b, const Sample::Bits& mask, const Layout& layout) {
    const bool b_asks = wanted_ == Wanted::ForEachOfB;
    const std::vector<Keyed> askers = sorted_by_bits(b_asks ? of_b : of_a, mask);
    const std::vector<Keyed> others = sorted_by_bits(b_asks ? of_a : of_b, mask);
    std::size_t first = 0;
    std::size_t end = 0;
    for (std::size_t i = 0, rank = 0; i < askers.size(); ++i, ++rank) {
      if (i == 0 || askers[i].key != askers[i - 1].key) {
        for (first = end; first < others.size() && others[first].key < askers[i].key;) ++first;
        for (end = first; end < others.size() && others[end].key == askers[i].key;) ++end;
        rank = 0;
      }
      // Each starts at its own rank in the crowd, so that exact copies pair off in order.
      for (std::size_t step = 0; step < std::min(end - first, kMostNeighbours); ++step) {
        const Candidate& other = *others[first + (rank + step) % (end - first)].candidate;
        const Candidate& x = b_asks ? other : *askers[i].candidate;
        const Candidate& y = b_asks ? *askers[i].candidate : other;
        if (x.sample.differing_bits(y.sample) <= kMostDifferingBits && look_at(x, y, layout) == 0) break;
      }
    }
  }

  double look_at(const Candidate& x, const Candidate& y, const Layout& layout) {
    const double distance = x.sample.distance(y.sample);
    const bool is_telling = x.sample.is_telling() && y.sample.is_telling();
    if (!(distance <= kMatchingDistance)) return distance;
    found_.push_back({x.index, y.index, layout, distance, is_telling});
    if (distance > kSettlingDistance) return distance;
    if (wanted_ != Wanted::ForEachOfB) settled_a_[x.index] = true;
    if (wanted_ != Wanted::ForEachOfA) settled_b_[y.index] = true;
    return distance;
  }

  Job& job_;
  std::span<const Operand> a_;
  std::span<const Operand> b_;
  Wanted wanted_;
  std::span<const std::uint64_t> head_counts_;
  std::vector<bool> settled_a_;
  std::vector<bool> settled_b_;
  std::size_t sample_size_ = 0;
  std::minstd_rand random_;  // The same sequence every time.
  std::vector<Likeness> found_;
};

// `found` is sorted by distance.
std::vector<Likeness> clearly_best(const std::vector<Likeness>& found, std::size_t size_of_a, std::size_t size_of_b) {
  // Operands of B are numbered after those of A.
  std::vector<std::vector<const Likeness*>> of_operand(size_of_a + size_of_b);
  for (const Likeness& likeness : found) {
    of_operand[likeness.a].push_back(&likeness);
    of_operand[size_of_a + likeness.b].push_back(&likeness);
  }
  std::vector<bool> is_taken(of_operand.size());
  const auto is_open = [&](const Likeness& likeness) {
    return !is_taken[likeness.a] && !is_taken[size_of_a + likeness.b];
  };
  const auto has_rival = [&](const Likeness& best, std::size_t operand) {
    const auto& all = of_operand[operand];
    return std::any_of(all.begin(), all.begin() + std::min<std::ptrdiff_t>(std::ssize(all), kMostNeighbours),
                       [&](const Likeness* other) {
                         return (other->a != best.a || other->b != best.b) && is_open(*other) &&
                                other->distance != best.distance && other->distance < kRivalRatio * best.distance;
                       });
  };
  std::vector<Likeness> chosen;
  for (const Likeness& likeness : found) {
    if (!is_open(likeness) || has_rival(likeness, likeness.a) || has_rival(likeness, size_of_a + likeness.b)) continue;
    is_taken[likeness.a] = is_taken[size_of_a + likeness.b] = true;
    chosen.push_back(likeness);
  }
  return chosen;
}

}  // namespace

std::vector<Likeness> find_likenesses(Job& job, std::span<const Operand> a, std::span<const Operand> b, Wanted wanted,
                                      std::span<const std::uint64_t> head_counts) {
  if (a.empty() || b.empty()) return {};
  std::vector<Likeness> found = Search(job, a, b, wanted, head_counts).run();
  std::stable_sort(found.begin(), found.end(), [](const auto& x, const auto& y) { return x.distance < y.distance; });
  if (wanted == Wanted::OneToOne) return clearly_best(found, a.size(), b.size());
  std::vector<bool> has_one(std::max(a.size(), b.size()));
  std::vector<Likeness> best;
  for (Likeness& likeness : found) {
    const std::size_t asker = wanted == Wanted::ForEachOfA ? likeness.a : likeness.b;
    if (!has_one[asker]) best.push_back(std::move(likeness));
    has_one[asker] = true;
  }
  return best;
}

}  // namespace weighbridge::diff
