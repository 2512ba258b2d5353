#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/comparison.h"
#include "kernels/round_mode.h"

namespace weighbridge {

// What rounding to a float type has to know of it.
struct FloatFormat {
  int mantissa_bits;
  double least_normal;
  double largest;
  bool has_infinity;
};

inline constexpr FloatFormat kFloat16Format{10, 0x1p-14, 65504, true};
inline constexpr FloatFormat kBfloat16Format{7, 0x1p-126, 0x1.FEp127, true};
inline constexpr FloatFormat kE4m3Format{3, 0x1p-6, 448, false};
inline constexpr FloatFormat kE5m2Format{2, 0x1p-14, 57344, true};
inline constexpr FloatFormat kE2m1Format{1, 1, 6, false};

// QLoRA's 16 quantiles of a Gaussian.
inline constexpr float kNf4Levels[16] = {
    -1.0F,         -0.696192801F, -0.525073051F, -0.394917488F, -0.284441382F, -0.18477343F, -0.0910500363F, 0.0F,
    0.0795802996F, 0.160930201F,  0.246112302F,  0.337915242F,  0.440709829F,  0.562617004F, 0.722956836F,   1.0F};

// How a cell (values that share a scale) gets its scale, and a value its code. See docs/quantize.md.
enum class Rule : std::uint8_t { Symmetric, Asymmetric, FixPoint, Cast, ScaledFloat, Mxfp4, Nf4, Q4_0, Q8_0 };

struct Quantizer {
  Rule rule;
  double lowest = 0;  // The range of the codes.
  double highest = 0;
  FloatFormat format{};  // Where codes are floats.
  RoundMode mode = RoundMode::ToEven;
  int fix_point = 0;
  bool half_scales = false;

  // False where the scale does not depend on the values.
  bool has_cells() const { return rule != Rule::Cast && rule != Rule::FixPoint; }
  bool needs_both_ends() const { return rule == Rule::Asymmetric || rule == Rule::Q4_0; }
  bool has_terms() const { return rule == Rule::Asymmetric || rule >= Rule::Nf4; }
  // Codes of more than 16 bits need more digits than float32 arithmetic has.
  bool is_wide() const { return (rule == Rule::Symmetric || rule == Rule::FixPoint) && highest > 0x1p15; }
};

inline constexpr Quantizer kQ4_0Quantizer{.rule = Rule::Q4_0, .lowest = 0, .highest = 15, .half_scales = true};
inline constexpr Quantizer kQ8_0Quantizer{.rule = Rule::Q8_0, .lowest = -127, .highest = 127, .half_scales = true};
inline constexpr Quantizer kMxfp4Quantizer{.rule = Rule::Mxfp4, .lowest = -6, .highest = 6, .format = kE2m1Format};

// Each cell has a scale and a term: its zero point, or, where the rule multiplies, the inverse of its scale.
template <class T>
struct CellFactors {
  const T* scales;
  const T* terms;
  // Value i belongs to cell i / run. It is 1, a multiple of kRunMultiple, or at least the number of values.
  std::size_t run;
  bool may_clip = true;
};

inline constexpr std::size_t kRunMultiple = 32;

struct Losses {
  std::uint64_t clipped = 0;  // Their nearest code does not exist.
  std::uint64_t zeroed = 0;   // They were not zero, and now are.

  void merge(const Losses& other) {
    clipped += other.clipped;
    zeroed += other.zeroed;
  }
};

// For T of float or double. Value i belongs to cell i / run, and `run` is anything.
template <class T>
struct ScaleKernels {
  // Widens [low, high] of each cell, which must hold 0, to hold its finite values.
  void (*widen_ranges)(const T* values, std::size_t count, std::size_t run, T* low, T* high);
  // A shortcut that sets `high` to each cell's largest magnitude. False, having set only some, unless all values
  // are finite and the cells fill whole batches.
  bool (*find_magnitudes)(const T* values, std::size_t count, std::size_t run, T* high);
  // False when it is certain that no finite value of these cells will be clipped.
  bool (*find_scales)(const Quantizer& quantizer, const T* low, const T* high, std::size_t cells, T* scales, T* terms);
  // Rule::Q4_0 takes its sign from the first of the largest values, which a range does not show when low = -high.
  void (*settle_signs)(const T* values, std::size_t count, std::size_t run, const T* low, const T* high, T* scales,
                       T* terms);
};

// Each takes at most kTileValues.
template <class T>
struct RoundingKernels {
  // Writes each value's code, as a number, and the real value that it stands for.
  Losses (*round)(const Quantizer& quantizer, const T* values, std::size_t count, CellFactors<T> cells, T* codes,
                  T* reals);
};

// The quick pass, which stores nothing. Its results hold only if the sums are sound.
// It takes at most kTileValues.
struct TrialKernels {
  // Where there is any error, every value counts as changed. Meanwhile it fetches `ahead` into the cache.
  Losses (*measure)(const Quantizer& quantizer, const float* values, std::size_t count, CellFactors<float> cells,
                    std::span<const std::byte> ahead, ErrorSums& sums);
};

}  // namespace weighbridge
