#include "decoders/packed/detectors.h"

namespace weighbridge::packed {

void derive_own_layout(Checkpoint& /*checkpoint*/) {}

}  // namespace weighbridge::packed
