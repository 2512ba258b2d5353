#include "decoders/onnx/onnx.h"

namespace weighbridge {

const Format& onnx_format() {
  static constexpr Format kFormat{"onnx", [](Bytes) { return false; }, nullptr};
  return kFormat;
}

}  // namespace weighbridge
