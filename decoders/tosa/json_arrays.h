#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weighbridge::tosa {

// The FlatBuffers parser takes about 180 bytes of memory for each byte of a `data` array, and weights are nearly all
// of a file. So each such array of plain decimal bytes is appended to `arrays`, and the text that is returned has
// `json_array: <its number, from 1>` in its place. Everything else, line numbers included, is left to the parser.
std::string lift_data_arrays(std::string_view text, std::vector<std::string>& arrays);

}  // namespace weighbridge::tosa
