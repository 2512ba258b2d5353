#include "analysis/quantize/knapsack.h"

#include <algorithm>
#include <cmath>
#include <random>

#include <gtest/gtest.h>

namespace weighbridge {
namespace {

using Items = std::vector<std::vector<Knapsack::Option>>;

// Like tensors: each step up in width costs the item's size, and leaves about a quarter of the error.
Items random_items(std::size_t count, unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> noise(0.5, 2);
  Items items(count);
  for (auto& options : items) {
    const double size = 1 + random() % 40;
    const double power = std::pow(noise(random), 4);
    for (std::uint32_t width = 0; width < 6; ++width) {
      options.push_back({size * (2 + width), size * power * noise(random) / std::pow(4, width), width});
    }
  }
  return items;
}

// The textbook table over whole weights.
double least_cost(const Items& items, std::size_t most_weight) {
  std::vector<double> best(most_weight + 1, 0);
  for (const auto& options : items) {
    std::vector<double> next(best.size(), INFINITY);
    for (const Knapsack::Option& option : options) {
      const auto weight = static_cast<std::size_t>(option.weight);
      for (std::size_t w = weight; w <= most_weight; ++w) next[w] = std::min(next[w], best[w - weight] + option.cost);
    }
    best = std::move(next);
  }
  return best.back();
}

void expect_near_optimum(const Items& items, std::size_t most_weight, double tolerance) {
  Job job;
  const auto labels = Knapsack(items).solve(job, static_cast<double>(most_weight));
  ASSERT_TRUE(labels);
  double weight = 0;
  double cost = 0;
  for (std::size_t item = 0; item < items.size(); ++item) {
    weight += items[item][(*labels)[item]].weight;
    cost += items[item][(*labels)[item]].cost;
  }
  EXPECT_LE(weight, most_weight);
  EXPECT_NEAR(cost / least_cost(items, most_weight), 1, tolerance);
}

TEST(Knapsack, IsExactForAFewItems) {
  for (unsigned seed = 0; seed < 10; ++seed) expect_near_optimum(random_items(12, seed), 960 + 40 * seed, 1e-12);
}

TEST(Knapsack, StaysNearTheOptimumWhenTheBeamIsFull) { expect_near_optimum(random_items(300, 1), 27'001, 1e-5); }

TEST(Knapsack, TakesAnOptionInsideTheConvexHull) {
  Job job;
  const Knapsack knapsack(Items{{{1, 10, 0}, {5, 9, 1}, {6, 0, 2}}});
  EXPECT_EQ(knapsack.steps().size(), 1U);
  EXPECT_EQ(knapsack.solve(job, 5), std::vector<std::uint32_t>{1});
  EXPECT_EQ(knapsack.solve(job, 0.5), std::nullopt);
}

}  // namespace
}  // namespace weighbridge
