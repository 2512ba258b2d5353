#include "decoders/xmodel/xmodel.h"

namespace weighbridge {

const Format& xmodel_format() {
  static constexpr Format kFormat{"xmodel", [](Bytes) { return false; }, nullptr};
  return kFormat;
}

}  // namespace weighbridge
