#include "decoders/tosa/tosa.h"

namespace weighbridge {

const Format& tosa_format() {
  static constexpr Format kFormat{"tosa", [](Bytes) { return false; }, nullptr};
  return kFormat;
}

}  // namespace weighbridge
