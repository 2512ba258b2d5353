#pragma once

#include <string>
#include <vector>

#include "decoders/bytes.h"
#include "decoders/limits.h"

namespace weighbridge::tosa {

bool is_json_form(Bytes content);

struct CompiledJson {
  std::string flat_buffer;
  std::vector<std::string> arrays;  // Those that json_array fields stand for.
  bool old_numbering;               // Its names were given the numbers of 0.x.
};

// flatc's text form, with quoted or bare keys, as the FlatBuffer that it spells.
CompiledJson compile_json(Bytes content, const Limits& limits);

}  // namespace weighbridge::tosa
