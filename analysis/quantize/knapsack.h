#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "analysis/job.h"

namespace weighbridge {

// The multiple-choice knapsack: one option for each item, with the least total cost that a total weight allows.
class Knapsack {
 public:
  struct Option {
    double weight;
    double cost;
    std::uint32_t label;  // The caller's own.
  };
  // A move of one item to a heavier corner of the convex hull of its options.
  struct Step {
    std::size_t item;
    Option from;
    Option to;
  };

  // Every item has at least one option.
  explicit Knapsack(std::vector<std::vector<Option>> items);

  const Option& lightest(std::size_t item) const { return items_[item].front(); }
  // The best saving for its weight first. From the lightest options, each prefix is an optimum for what it weighs.
  std::span<const Step> steps() const { return steps_; }

  // A label for each item; none when even the lightest options weigh too much.
  //
  // Items are decided from the largest down. Of the partial choices that no other beats in both weight and cost, those
  // go on whose cost, with the linear relaxation of the remaining items, is least. That is exact while they all fit
  // in the beam. With more items it is not, but there the relaxation is itself nearly exact.
  std::optional<std::vector<std::uint32_t>> solve(Job& job, double most_weight) const;

 private:
  std::vector<std::vector<Option>> items_;  // Weights rise and costs fall.
  std::vector<Step> steps_;
  std::vector<std::size_t> places_;       // In `steps_`, item by item.
  std::vector<std::size_t> first_steps_;  // Where each item starts in `places_`, and where the last ends.
};

}  // namespace weighbridge
