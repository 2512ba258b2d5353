#pragma once

#include "decoders/graph.h"
#include "decoders/tosa/file.h"

namespace weighbridge::tosa {

// `operand_type` is that of the first input, or null. Attributes that cannot be read are a problem on the node.
void read_attributes(File& file, const wire::Operator& stored, const DataType* operand_type, Node& node);

}  // namespace weighbridge::tosa
