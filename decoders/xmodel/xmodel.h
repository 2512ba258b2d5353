#pragma once

#include "decoders/format.h"

namespace weighbridge {

const Format& xmodel_format();

}  // namespace weighbridge
