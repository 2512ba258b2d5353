#include "analysis/diff/precision.h"

#include <algorithm>
#include <cmath>

namespace weighbridge::diff {
namespace {

using Grid = Precision::Grid;

// One unit in the last place, so that cutting passes as well as rounding.
struct FloatType {
  std::string_view name;
  double relative;
  double least;  // The spacing of its subnormal numbers.
};

constexpr FloatType kFloatTypes[] = {
    {"float32", kFloat32Arithmetic, 0x1p-149}, {"float16", 0x1p-10, 0x1p-24},    {"bfloat16", 0x1p-7, 0x1p-133},
    {"bfloat16_wide", 0x1p-7, 0x1p-133},       {"float64", 0x1p-49, 0},          {"float8_e4m3fn", 0x1p-3, 0x1p-9},
    {"float8_e4m3fnuz", 0x1p-3, 0x1p-10},      {"float8_e5m2", 0x1p-2, 0x1p-16}, {"float8_e5m2fnuz", 0x1p-2, 0x1p-17},
    {"float6_e2m3", 0x1p-3, 0x1p-3},           {"float6_e3m2", 0x1p-2, 0x1p-4},  {"float4_e2m1", 0x1p-2, 0x1p-1},
};

struct BlockType {
  std::string_view name;
  double spacing;  // Of its codes, in units of the scale. For a code book: what gives its error as 0.29 of a step.
  double reach;    // Its largest value in units of the float16 scale, which may underflow.
  double relative = 0x1p-10;  // At least the rounding of a scale, or of a block's least value, to float16.
};

constexpr BlockType kBlockTypes[] = {
    {"q4_0", 1, 8},     {"q4_1", 1, 15},           {"q5_0", 1, 16},           {"q5_1", 1, 31},     {"q8_0", 1, 127},
    {"q8_1", 1, 127},   {"q2_k", 1, 45},           {"q3_k", 1, 128},          {"q4_k", 1, 945},    {"q5_k", 1, 1953},
    {"q6_k", 1, 4096},  {"iq4_nl", 16, 127},       {"iq4_xs", 16, 4064},      {"iq3_s", 3.4, 465}, {"iq3_xxs", 16, 480},
    {"iq2_s", 21, 167}, {"iq2_xs", 23, 167},       {"iq2_xxs", 24, 167},      {"iq1_m", 10, 17},   {"iq1_s", 10, 17},
    {"q1_0", 2, 1},     {"mxfp4", 0.5, 0, 0x1p-2}, {"nvfp4", 0.5, 0, 0x1p-2},
};

template <class Row, std::size_t kRows>
const Row* find_row(const Row (&rows)[kRows], std::string_view name) {
  const Row* row = std::find_if(rows, rows + kRows, [&](const Row& candidate) { return candidate.name == name; });
  return row == rows + kRows ? nullptr : row;
}

ViewPtr times(ViewPtr values, double factor) {
  const std::uint64_t count = values->count;
  return factor == 1 ? values : views::affine(std::move(values), views::constant(static_cast<float>(factor), count));
}

// Measured with ggml's quantizers and importance matrices. At 3 bits and fewer, any one column may be lost.
double sacrifice_of(const ElementType& type) {
  return type.bits_per_value() >= 8 ? 0 : type.bits_per_value() > 3.25 ? 0.4 : 1000;
}

Precision of_stored(const ViewPtr& values, const ElementType& type) {
  if (type.is_integer()) return {.grid = type.family == Family::Bool ? Grid::None : Grid::Integers};
  if (type.family == Family::Float) {
    const FloatType* row = find_row(kFloatTypes, type.name);
    return row == nullptr ? Precision{} : Precision{.relative = row->relative, .floor = row->least};
  }
  const BlockType* row = find_row(kBlockTypes, type.name);
  const BlockType block = row == nullptr ? BlockType{type.name, 1, 1} : *row;

  return {.relative = block.relative,
          .floor = block.reach * 0x1p-25,
          .grid = block.spacing == 1 ? Grid::Even : Grid::Uneven,
          .steps = times(views::scales_of(values), block.spacing),
          .sacrifice = sacrifice_of(type)};
}

Precision of_code_book(const View::Lookup& node, std::uint64_t count) {
  const auto [lowest, highest] = std::minmax_element(node.table.begin(), node.table.end());
  const float spacing = (*highest - *lowest) / static_cast<float>(node.table.size() - 1);
  return {.relative = 0x1p-4, .grid = Grid::Uneven, .steps = views::constant(spacing, count)};
}

Precision of_scaled(const ViewPtr& values, const View::Affine& node) {
  Precision precision = precision_of(node.codes);
  if (precision.grid == Grid::None) {
    precision.grid = Grid::Uneven;
    precision.steps = views::constant(precision.floor, values->count);
  }
  precision = scaled_precision(std::move(precision), node.scale, 0);
  // A scale is often rounded only after the codes have been chosen.
  const ViewPtr scales = views::scales_of(values);
  const double of_scales = scales->as<View::Packed>() != nullptr ? precision_of(scales).relative : 0;
  precision.relative = std::max({precision.relative, kFloat32Arithmetic, of_scales / 2});
  return precision;
}

Precision of_strided(const View::Strided& node) {
  Precision precision = precision_of(node.base);
  if (!precision.steps) return precision;
  Shape shape;
  std::vector<std::int64_t> strides;
  for (const auto [size, stride] : node.axes) {
    shape.push_back(size);
    strides.push_back(stride);
  }
  precision.steps = views::strided(precision.steps, node.offset, shape, strides, "a tensor's steps");
  return precision;
}

}  // namespace

Precision precision_of(const ViewPtr& values) {
  if (const auto* node = values->as<View::Packed>()) return of_stored(values, *node->type);
  if (const auto* node = values->as<View::Affine>()) return of_scaled(values, *node);
  if (const auto* node = values->as<View::Strided>()) return of_strided(*node);
  if (const auto* node = values->as<View::Lookup>()) return of_code_book(*node, values->count);
  if (const auto* node = values->as<View::Sparse>()) {
    const Precision stored = precision_of(node->values);
    return stored.steps ? Precision{.relative = stored.relative} : stored;
  }
  if (values->integral || values->as<View::Rounded>() != nullptr) return {.grid = Grid::Integers};
  return {.relative = kFloat32Arithmetic};
}

Precision scaled_precision(Precision precision, const ViewPtr& factors, double largest) {
  precision.floor *= largest;
  if (precision.steps) precision.steps = views::affine(precision.steps, factors);
  if (precision.grid == Grid::Integers) {
    precision.grid = Grid::Even;
    precision.steps = factors;
  }
  return precision;
}

}  // namespace weighbridge::diff
