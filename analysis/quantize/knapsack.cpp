#include "analysis/quantize/knapsack.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace weighbridge {
namespace {

using Option = Knapsack::Option;

// Partial choices that one search may weigh up, and the width of its beam.
constexpr std::size_t kWork = 1 << 20;
constexpr std::size_t kLeastBeam = 2;
constexpr std::size_t kMostBeam = 4096;

// Leaves those that no other beats in both weight and cost, lightest first.
template <class Point>
void keep_undominated(std::vector<Point>& points) {
  std::stable_sort(points.begin(), points.end(), [](const Point& a, const Point& b) {
    return a.weight != b.weight ? a.weight < b.weight : a.cost < b.cost;
  });
  std::size_t kept = 0;
  for (const Point& point : points) {
    if (kept == 0 || point.cost < points[kept - 1].cost) points[kept++] = point;
  }
  points.resize(kept);
}

long double saving_rate(const Option& from, const Option& to) {
  return static_cast<long double>(from.cost - to.cost) / (to.weight - from.weight);
}

std::vector<Option> convex_hull(const std::vector<Option>& options) {
  std::vector<Option> hull;
  hull.reserve(options.size());
  for (const Option& option : options) {
    while (hull.size() > 1 && saving_rate(hull[hull.size() - 2], hull.back()) < saving_rate(hull.back(), option)) {
      hull.pop_back();
    }
    hull.push_back(option);
  }
  return hull;
}

std::size_t option_count(const std::vector<std::vector<Option>>& items) {
  return std::transform_reduce(items.begin(), items.end(), std::size_t{0}, std::plus(), std::ranges::size);
}

struct Rank {
  double rate;  // Rounded, which settles nearly every comparison without a look at the step.
  std::size_t step;
};

std::vector<Rank> best_first(const std::vector<Knapsack::Step>& steps) {
  const auto rate_of = [&](std::size_t step) { return saving_rate(steps[step].from, steps[step].to); };
  std::vector<Rank> ranks(steps.size());
  for (std::size_t step = 0; step < steps.size(); ++step) ranks[step] = {static_cast<double>(rate_of(step)), step};
  std::stable_sort(ranks.begin(), ranks.end(), [&](const Rank& a, const Rank& b) {
    return a.rate != b.rate ? a.rate > b.rate : rate_of(a.step) > rate_of(b.step);
  });
  return ranks;
}

// The steps of the undecided items, in a tree of sums. Nothing is ever subtracted, so that a tensor near 1e30 leaves
// no rounding error behind for the others.
class Relaxation {
 public:
  explicit Relaxation(std::span<const Knapsack::Step> steps)
      : leaves_(std::bit_ceil(steps.size() + 1)), sums_(2 * leaves_) {
    for (std::size_t i = 0; i < steps.size(); ++i) {
      sums_[leaves_ + i] = {steps[i].to.weight - steps[i].from.weight, steps[i].from.cost - steps[i].to.cost};
    }
    for (std::size_t node = leaves_ - 1; node > 0; --node) add_up(node);
  }

  // Level by level, so that the steps' misses of the cache overlap.
  void remove(std::span<const std::size_t> steps) {
    for (const std::size_t step : steps) sums_[leaves_ + step] = {};
    for (unsigned level = 1; leaves_ >> level > 0; ++level) {
      for (const std::size_t step : steps) add_up((leaves_ + step) >> level);
    }
  }

  // The savings that `room` does not reach, if a step could be taken in part.
  double missed_savings(double room) const {
    double missed = 0;
    std::size_t node = 1;
    while (node < leaves_) {
      const Sum& left = sums_[2 * node];
      const bool fits = left.weight <= room;
      room -= fits ? left.weight : 0;
      missed += fits ? 0 : sums_[2 * node + 1].saving;
      node = 2 * node + (fits ? 1 : 0);
    }
    return missed + (room < sums_[node].weight ? sums_[node].saving * (1 - room / sums_[node].weight) : 0);
  }

 private:
  struct Sum {
    double weight = 0;
    double saving = 0;
  };

  void add_up(std::size_t node) {
    sums_[node] = {sums_[2 * node].weight + sums_[2 * node + 1].weight,
                   sums_[2 * node].saving + sums_[2 * node + 1].saving};
  }

  std::size_t leaves_;
  std::vector<Sum> sums_;
};

// How a partial choice came about.
struct Link {
  std::uint32_t parent;
  std::uint32_t label;
};

// Its weight is what the decided items add to their lightest options.
struct Partial {
  double weight = 0;
  double cost = 0;
  double bound = 0;
  Link link{};
};

std::vector<Partial> extended(const std::vector<Partial>& beam, const std::vector<Option>& options, double room) {
  std::vector<Partial> next;
  next.reserve(beam.size() * options.size());
  for (const Option& option : options) {
    for (std::uint32_t parent = 0; parent < beam.size(); ++parent) {
      const double weight = beam[parent].weight + (option.weight - options.front().weight);
      if (weight <= room) next.push_back({weight, beam[parent].cost + option.cost, 0, {parent, option.label}});
    }
  }
  keep_undominated(next);
  return next;
}

void narrow_to(std::vector<Partial>& beam, std::size_t width, const Relaxation& rest, double room) {
  if (beam.size() <= width) return;
  for (Partial& partial : beam) partial.bound = partial.cost + rest.missed_savings(room - partial.weight);
  std::nth_element(beam.begin(), beam.begin() + static_cast<std::ptrdiff_t>(width), beam.end(),
                   [](const Partial& a, const Partial& b) { return a.bound < b.bound; });
  beam.resize(width);
}

}  // namespace

Knapsack::Knapsack(std::vector<std::vector<Option>> items) : items_(std::move(items)) {
  std::vector<Step> by_item;
  by_item.reserve(option_count(items_));
  for (std::size_t item = 0; item < items_.size(); ++item) {
    keep_undominated(items_[item]);
    const std::vector<Option> hull = convex_hull(items_[item]);
    first_steps_.push_back(by_item.size());
    for (std::size_t i = 1; i < hull.size(); ++i) by_item.push_back({item, hull[i - 1], hull[i]});
  }
  first_steps_.push_back(by_item.size());
  steps_.reserve(by_item.size());
  places_.resize(by_item.size());
  for (const Rank& rank : best_first(by_item)) {
    places_[rank.step] = steps_.size();
    steps_.push_back(by_item[rank.step]);
  }
}

std::optional<std::vector<std::uint32_t>> Knapsack::solve(Job& job, double most_weight) const {
  double room = most_weight;
  for (const std::vector<Option>& item : items_) room -= item.front().weight;
  if (room < 0) return std::nullopt;

  std::vector<std::size_t> order(items_.size());
  std::iota(order.begin(), order.end(), 0);
  std::vector<double> spans;
  for (const std::vector<Option>& item : items_) spans.push_back(item.back().weight - item.front().weight);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) { return spans[a] > spans[b]; });

  const std::size_t width = std::clamp(kWork / (1 + option_count(items_)), kLeastBeam, kMostBeam);
  Relaxation rest(steps_);
  std::vector<Partial> beam(1);
  std::vector<std::vector<Link>> history;
  for (const std::size_t item : order) {
    job.stop_if_cancelled();
    rest.remove(std::span(places_).subspan(first_steps_[item], first_steps_[item + 1] - first_steps_[item]));
    beam = extended(beam, items_[item], room);
    narrow_to(beam, width, rest, room);
    std::vector<Link>& links = history.emplace_back();
    for (const Partial& partial : beam) links.push_back(partial.link);
  }

  std::vector<std::uint32_t> labels(items_.size());
  const auto is_cheaper = [](const Partial& a, const Partial& b) { return a.cost < b.cost; };
  std::size_t at = std::min_element(beam.begin(), beam.end(), is_cheaper) - beam.begin();
  for (std::size_t level = order.size(); level-- > 0; at = history[level][at].parent) {
    labels[order[level]] = history[level][at].label;
  }
  return labels;
}

}  // namespace weighbridge
