#pragma once

#include <cstdint>

#include "decoders/view.h"

namespace weighbridge::diff {

// The error that storing a value in some type may leave. Its parts add up as squares.
struct Precision {
  enum class Grid : std::uint8_t {
    None,
    Integers,  // With no scale: what a step is worth is not in the file.
    Even,      // Evenly spaced codes, so an error can be told in steps.
    Uneven,    // A code book or small floats: a step is only typical.
  };

  double relative = 0;  // Of the value's magnitude.
  double floor = 0;
  Grid grid = Grid::None;
  ViewPtr steps;  // For each value, the distance between neighbouring codes. Its sign means nothing.
  // A quantizer that searches for the best fit of whole blocks along a row may sacrifice a column to the others.
  // The error that this may add, as a share of the column's own squares.
  double sacrifice = 0;
};

// Rounding to nearest leaves 0.29 of a step, cutting 0.58, and tuned quantizers such as GPTQ up to about 0.55.
inline constexpr double kAllowedSteps = 0.75;

// Converters compute in float32, which leaves a few units in the last place.
inline constexpr double kFloat32Arithmetic = 0x1p-20;

Precision precision_of(const ViewPtr& values);

// That of the same values times `factors`, one for each of them, of which none is larger than `largest`.
Precision scaled_precision(Precision precision, const ViewPtr& factors, double largest);

}  // namespace weighbridge::diff
