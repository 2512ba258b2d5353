#include "decoders/tflite/tflite.h"

namespace weighbridge {

const Format& tflite_format() {
  static constexpr Format kFormat{"tflite", [](Bytes) { return false; }, nullptr};
  return kFormat;
}

}  // namespace weighbridge
