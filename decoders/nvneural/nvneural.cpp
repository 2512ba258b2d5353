#include "decoders/nvneural/nvneural.h"

namespace weighbridge {

const Format& nvneural_format() {
  static constexpr Format kFormat{"nvneural", [](Bytes) { return false; }, nullptr};
  return kFormat;
}

}  // namespace weighbridge
