#pragma once

#include "decoders/xmodel/messages.h"

namespace weighbridge::xmodel {

// What the file's own op_defs say about one type of op.
struct Definition {
  Value::Map description;  // For graph_details: the help text, inputs and attributes.
  Value::Map defaults;
  std::uint64_t default_bytes = 0;
};

// Only of the types that the file's ops have.
std::unordered_map<std::string_view, Definition> read_definitions(const File& file);

}  // namespace weighbridge::xmodel
