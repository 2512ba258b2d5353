#include "api/open_model.h"

#include <numeric>

#include <gtest/gtest.h>

#include "analysis/distribution/distribution.h"
#include "tests/support/decoding.h"

namespace weighbridge::testing {
namespace {

constexpr std::uint64_t kValues = 1000;

// Tensor i holds the numbers from i * kValues on.
Model counting_model(std::size_t tensors) {
  Model model;
  for (std::size_t index = 0; index < tensors; ++index) {
    std::vector<float> values(kValues);
    std::iota(values.begin(), values.end(), static_cast<float>(index * kValues));
    model.tensors.push_back(
        stored_tensor(std::to_string(index), element_type("float32"), {kValues}, model.keep(bytes_of(values))));
  }
  finish_model(model);
  return model;
}

TEST(OpenModel, ReadsOnlyTheTensorsThatAreAskedForAndEachOnce) {
  const OpenModel model(counting_model(3), {});
  Job job;
  EXPECT_EQ(model.statistics_of(job, {2}).front().mean(), 2499.5);
  EXPECT_EQ(job.done(), kValues);
  EXPECT_EQ(model.statistics(job)[1].mean(), 1499.5);
  EXPECT_EQ(model.statistics_of(job, {0}).front().mean(), 499.5);
  EXPECT_EQ(job.done(), 3 * kValues);
}

TEST(OpenModel, KeepsTheStatisticsThatADistributionNeeded) {
  const OpenModel model(counting_model(2), {});
  Job first;
  EXPECT_EQ(model.distributions(first, {1}).front()->quantiles[3], 1499);
  Job second;
  EXPECT_EQ(model.statistics(second)[1].mean(), 1499.5);
  EXPECT_EQ(second.done(), kValues);
}

}  // namespace
}  // namespace weighbridge::testing
