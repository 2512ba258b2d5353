// Views against the index arithmetic that defines them, on seeded random layouts.
#include <cmath>
#include <numeric>
#include <random>

#include <gtest/gtest.h>

#include "analysis/file_measurement.h"
#include "analysis/reader.h"
#include "analysis/slice.h"
#include "analysis/statistics.h"
#include "tests/support/decoding.h"

namespace weighbridge::testing {
namespace {

class Views : public ::testing::Test {
 protected:
  // The values 0, 1, 2...
  ViewPtr counting(std::uint64_t count) {
    std::vector<float> values(count);
    std::iota(values.begin(), values.end(), 0.0F);
    return stored("float32", bytes_of(values), count);
  }

  ViewPtr stored(std::string_view type, std::string bytes, std::uint64_t count,
                 std::endian order = std::endian::little) {
    return views::packed(element_type(type), model_.keep(std::move(bytes)), count, "test", order);
  }

  Shape random_shape() {
    constexpr std::uint64_t kSizes[] = {1, 2, 3, 9, 17, 40, 70, 300};
    Shape shape(1 + random_() % 4);
    do {
      for (std::uint64_t& size : shape) size = kSizes[random_() % std::size(kSizes)];
    } while (element_count(shape, "test") > 30'000);
    return shape;
  }

  struct Known {
    ViewPtr view;
    Shape shape;
    std::vector<double> values;
  };

  // With its axes in a random order, and some of them cut, reversed, thinned or repeated.
  Known rearranged(const Known& source) {
    const std::vector<std::int64_t> natural = row_major_strides(source.shape);
    std::vector<std::size_t> order(source.shape.size());
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), random_);
    Shape shape;
    std::vector<std::int64_t> strides;
    std::int64_t offset = 0;
    for (const std::size_t axis : order) {
      constexpr std::int64_t kSteps[] = {1, 1, 1, 1, -1, 2, 0};
      const std::int64_t step = kSteps[random_() % std::size(kSteps)];
      const std::uint64_t skipped = random_() % 4 == 0 ? random_() % source.shape[axis] : 0;
      const std::uint64_t size = source.shape[axis] - skipped;
      shape.push_back(step == 2 ? divide_up(size, 2) : size);
      strides.push_back(step * natural[axis]);
      offset += static_cast<std::int64_t>(step < 0 ? size - 1 : skipped) * natural[axis];
    }
    Known result{views::strided(source.view, offset, shape, strides, "test"), shape};
    for (std::uint64_t i = 0; i < result.view->count; ++i) {
      const Shape position = position_in(shape, i);
      std::int64_t index = offset;
      for (std::size_t axis = 0; axis < shape.size(); ++axis)
        index += static_cast<std::int64_t>(position[axis]) * strides[axis];
      result.values.push_back(source.values[index]);
    }
    return result;
  }

  // Read whole, tile by tile, and from a random start.
  void expect_values(const View& view, const std::vector<double>& expected) {
    ASSERT_EQ(values_of(view), expected);
    const std::uint64_t first = random_() % view.count;
    std::vector<double> tiled;
    for_each_tile<float>(view, first, view.count - first, [&](std::span<const float> tile, std::uint64_t) {
      tiled.insert(tiled.end(), tile.begin(), tile.end());
    });
    ASSERT_EQ(tiled, std::vector<double>(expected.begin() + static_cast<std::ptrdiff_t>(first), expected.end()));
  }

  std::mt19937 random_{1};
  Model model_;
};

TEST_F(Views, StridedFollowsItsStrides) {
  for (int round = 0; round < 150; ++round) {
    const Shape source = random_shape();
    const ViewPtr values = counting(element_count(source, "test"));
    auto [view, shape, expected] = rearranged({values, source, values_of(*values)});
    SCOPED_TRACE(to_text(shape));
    expect_values(*view, expected);
    std::vector<double> reordered = values_of(*views::in_storage_order(view));
    std::sort(reordered.begin(), reordered.end());
    std::sort(expected.begin(), expected.end());
    ASSERT_EQ(reordered, expected);
  }
}

TEST_F(Views, AViewOfAStridedViewFollowsBothInAnyShape) {
  for (int round = 0; round < 300; ++round) {
    const Shape source = random_shape();
    const ViewPtr values = counting(element_count(source, "test"));
    Known inner = rearranged({values, source, values_of(*values)});
    if (round % 2 == 0) std::shuffle(inner.shape.begin(), inner.shape.end(), random_);
    const Known outer = rearranged(inner);
    SCOPED_TRACE(to_text(inner.shape) + " as " + to_text(outer.shape));
    expect_values(*outer.view, outer.values);
  }
}

TEST_F(Views, TransposingTwiceGivesTheStoredValuesBack) {
  const ViewPtr values = counting(12);
  EXPECT_EQ(views::transposed(views::transposed(values, {3, 4}, {1, 0}), {4, 3}, {1, 0}), values);
}

TEST_F(Views, ScalesCoverTheirBlocks) {
  for (int round = 0; round < 150; ++round) {
    const Shape shape = random_shape();
    Shape blocks;
    Shape grid;
    for (const std::uint64_t size : shape) {
      const std::uint64_t choices[] = {1, size, size, 4, 20};
      blocks.push_back(choices[random_() % std::size(choices)]);
      grid.push_back(divide_up(size, blocks.back()));
    }
    const std::uint64_t count = element_count(shape, "test");
    const ViewPtr cells = views::per_block(counting(element_count(grid, "test")), shape, blocks, "test");
    const bool has_one_zero = round % 2 == 0;
    const ViewPtr view =
        views::affine(views::constant(-1, count), cells, has_one_zero ? views::constant(2, count) : cells);
    std::vector<double> expected(count);
    for (std::uint64_t i = 0; i < count; ++i) {
      std::uint64_t cell = 0;
      const Shape position = position_in(shape, i);
      for (std::size_t axis = 0; axis < shape.size(); ++axis) cell = cell * grid[axis] + position[axis] / blocks[axis];
      expected[i] = (-1 - (has_one_zero ? 2 : static_cast<float>(cell))) * static_cast<float>(cell);
    }
    SCOPED_TRACE(to_text(shape) + " in blocks of " + to_text(blocks));
    expect_values(*view, expected);
  }
}

TEST_F(Views, ScaledCodesHaveTheMomentsOfTheirValues) {
  for (int round = 0; round < 200; ++round) {
    constexpr std::uint64_t kColumns[] = {2, 3, 9, 32, 33, 147, 700, 1025};
    const std::uint64_t columns = kColumns[random_() % std::size(kColumns)];
    const Shape shape = {1 + random_() % (30'000 / columns), columns};
    const std::uint64_t count = element_count(shape, "test");
    const std::size_t axis = random_() % 2;
    const auto per_channel = [&](const std::vector<float>& cells) {
      return views::per_axis(stored("float32", bytes_of(cells), cells.size()), shape, axis, "test");
    };
    std::vector<float> scales(shape[axis]);
    std::vector<float> zeros(shape[axis]);
    for (float& scale : scales) scale = round % 7 == 0 ? 0.5F : std::uniform_real_distribution(0.1F, 2.0F)(random_);
    for (float& zero : zeros) zero = static_cast<float>(random_() % 8) + (round % 7 == 0 ? 1e5F : 0);
    if (round % 5 == 0 && scales.size() > 1) scales[random_() % scales.size()] = NAN;
    std::string bytes(count, '\0');
    std::generate(bytes.begin(), bytes.end(), std::ref(random_));
    const ViewPtr codes = stored(round % 3 == 0 ? "uint4" : "int8", bytes, count);
    const std::vector<double> stored_codes = values_of(*codes);
    const std::uint64_t first = round % 2 == 0 ? 0 : random_() % count;
    std::vector<double> values;
    for (std::uint64_t i = first; i < count; ++i) {
      const std::uint64_t cell = axis == 0 ? i / columns : i % columns;
      const float value = (static_cast<float>(stored_codes[i]) - zeros[cell]) * scales[cell];
      if (!std::isnan(value)) values.push_back(value);
    }

    SCOPED_TRACE(round);
    const Moments found =
        measure_range(*views::affine(codes, per_channel(scales), per_channel(zeros)), first, count - first);
    ASSERT_EQ(found.finite, values.size());
    ASSERT_EQ(found.count(), count - first);
    if (values.empty()) continue;
    const double mean = std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
    double variance = 0;
    for (const double value : values) variance += (value - mean) * (value - mean) / static_cast<double>(values.size());
    EXPECT_EQ(found.min, std::ranges::min(values));
    EXPECT_EQ(found.max, std::ranges::max(values));
    EXPECT_EQ(found.zeros, static_cast<std::uint64_t>(std::ranges::count(values, 0)));
    EXPECT_NEAR(found.mean(), mean, 1e-6 * std::sqrt(variance + mean * mean));
    EXPECT_NEAR(found.std(), std::sqrt(variance), 1e-5 * std::sqrt(variance));
  }
}

// As GPTQ and AWQ store a weight: packed codes under scales for groups of rows, and all of that transposed.
TEST_F(Views, PackedMatricesReadTheSameTransposed) {
  for (int round = 0; round < 24; ++round) {
    const std::uint64_t rows = 32 * (1 + random_() % 9);
    const std::uint64_t columns = round % 3 == 0 ? 8 * (1 + random_() % 50) : 1 + random_() % 300;
    const unsigned bits = round % 3 == 0 ? 4 : 2 + random_() % 7;
    std::vector<std::uint32_t> words(divide_up(rows * bits, 32) * columns);
    std::generate(words.begin(), words.end(), std::ref(random_));
    const ViewPtr codes = round % 3 == 0
                              ? stored("uint4", bytes_of(words), rows * columns)
                              : views::column_packed(model_.keep(bytes_of(words)), bits, rows, columns, "test");
    View::Repeated::Axis groups{rows, 1 + random_() % 100};
    groups.cells = divide_up(rows, groups.block);
    for (std::uint64_t row = 0; round % 4 == 0 && row < rows; ++row) groups.cell_of.push_back(random_() % groups.cells);
    const ViewPtr cells = views::repeated(counting(groups.cells * columns), {groups, {columns, 1}}, "test");

    std::vector<double> scales(rows * columns);
    std::vector<double> values(rows * columns);
    for (std::uint64_t row = 0; row < rows; ++row) {
      for (std::uint64_t column = 0; column < columns; ++column) {
        unsigned code = 0;
        for (unsigned bit = 0; bit < bits; ++bit) {
          const std::uint64_t at = (round % 3 == 0 ? row * columns + column : row) * bits + bit;
          code |= (words[round % 3 == 0 ? at / 32 : at / 32 * columns + column] >> at % 32 & 1) << bit;
        }
        const std::uint64_t group = groups.cell_of.empty() ? row / groups.block : groups.cell_of[row];
        const auto scale = static_cast<float>(group * columns + column);
        scales[column * rows + row] = scale;
        values[column * rows + row] = (static_cast<float>(code) - scale) * scale;
      }
    }
    SCOPED_TRACE(round);
    expect_values(*views::transposed(cells, {rows, columns}, {1, 0}), scales);
    const Known turned{
        views::transposed(views::affine(codes, cells, cells), {rows, columns}, {1, 0}), {columns, rows}, values};
    expect_values(*turned.view, values);
    for (int cut = 0; cut < 4; ++cut) {
      const Known part = rearranged(turned);
      expect_values(*part.view, part.values);
    }
  }
}

TEST_F(Views, SparseValuesLandAtTheirPositionsAndAddUp) {
  expect_values(*views::sparse(counting(4), {5, 0, 3, 5}, 7, "test"), {1, 0, 0, 2, 0, 3, 0});
  expect_values(*views::sparse(counting(5), {0, 1, 1, 1, 1}, 2, "test"), {0, 10});
}

TEST_F(Views, HugeSparseTensorsAreCountedNotRead) {
  Job job;
  const ViewPtr view = views::sparse(counting(3), {1, 2, 1ULL << 49}, 1ULL << 50, "test");
  const Moments moments = measure_views(job, std::span(&view, 1)).front();
  EXPECT_EQ(moments.zeros, (1ULL << 50) - 2);
  EXPECT_EQ(moments.max, 2);
  EXPECT_DOUBLE_EQ(moments.rms(), std::sqrt(5 / 0x1p50));
}

TEST_F(Views, BigEndianValuesAreSwapped) {
  expect_values(*stored("int16", std::string("\x01\x02\xFF\xFE", 4), 2, std::endian::big), {258, -2});
}

TEST_F(Views, ThreeBitCodesCrossWordsDownAColumn) {
  // Code 10 of the second column has its low two bits at the top of one word, and its third in the next.
  const Bytes words = model_.keep(bytes_of(std::vector<std::uint32_t>{5, 0x80000000, 0, 1}));
  std::vector<double> expected(22);
  expected[0] = 5;
  expected[21] = 6;
  expect_values(*views::column_packed(words, 3, 11, 2, "test"), expected);
}

TEST_F(Views, AFixPointMayLeaveTheRangeOfFloat32) {
  EXPECT_EQ(values_of(*views::fix_point(stored("int8", "\x7F", 1), -300, "test")), std::vector{127 * 0x1p300});
  EXPECT_EQ(values_of(*views::fix_point(stored("int8", "\x03", 1), 149 + 8, "test")), std::vector{3 * 0x1p-157});
}

TEST_F(Views, WhatDoesNotFitIsRefusedByName) {
  const std::function<void()> attempts[] = {
      [&] { views::packed(element_type("int4"), Bytes("ab"), 5, "culprit"); },
      [&] {
        views::strided(counting(6), 1, {2, 3}, {3, 1}, "culprit");
      },
      [&] {
        views::strided(counting(6), 0, {2, 3}, {INT64_MAX, INT64_MIN}, "culprit");
      },
      [&] { views::sparse(counting(1), {7}, 7, "culprit"); },
      [&] {
        views::per_axis(counting(3), {2, 3}, 0, "culprit");
      },
      [&] { views::per_block(counting(2), {4}, {0}, "culprit"); },
      [&] {
        views::repeated(counting(2), {{2, 1, {0, 2}, 2}}, "culprit");
      },
      [&] { views::fix_point(counting(1), INT64_MIN, "culprit"); },
      [&] {
        element_count({1ULL << 40, 0, 1ULL << 40}, "culprit");
      },
  };
  for (const auto& attempt : attempts) {
    const Error error = error_of(attempt);
    EXPECT_EQ(error.failure(), Failure::Damaged) << error.what();
    EXPECT_NE(std::string_view(error.what()).find("culprit"), std::string_view::npos) << error.what();
  }
}

TEST_F(Views, MeasuringAFileAsItArrivesChangesNoDigit) {
  constexpr std::uint64_t kCount = 5'000'001;
  std::string bytes(kCount + 100, '\0');
  std::generate(bytes.begin(), bytes.end(), std::ref(random_));
  const Bytes file = model_.keep(bytes);
  model_.tensors.push_back(stored_tensor("late", element_type("float8_e4m3fn"), {kCount}, file.from(100, "test")));
  model_.tensors.push_back(stored_tensor("early", element_type("int8"), {50}, file.from(7, "test")));
  Job job;
  FileMeasurement gradual(model_, file);
  for (const std::uint64_t arrived : {100UL, 2'500'000UL, 4'200'000UL, file.size() - 1, file.size()}) {
    gradual.advance(job, file.slice(0, arrived, "test").from(gradual.position(), "test"));
    EXPECT_EQ(gradual.finished().size(), arrived == file.size() ? 2 : 1);
  }
  EXPECT_EQ(job.done(), kCount + 50);

  model_.tensors.push_back(stored_tensor("another type", element_type("uint8"), {50}, file.from(7, "test")));
  const MeasuredTensors measured = gradual.finished();
  const auto known = known_moments(model_, {{file, &measured}});
  EXPECT_FALSE(known[2]);
  for (const std::size_t index : {0, 1}) {
    const Moments at_once = measure_views(job, std::span(&model_.tensors[index].values, 1)).front();
    const Moments in_steps = known[index].value_or(Moments());
    EXPECT_EQ(in_steps.count(), at_once.count());
    EXPECT_EQ(in_steps.offset, at_once.offset);
    EXPECT_EQ(in_steps.squared_deviations, at_once.squared_deviations);
  }
}

}  // namespace
}  // namespace weighbridge::testing
