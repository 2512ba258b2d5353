#pragma once

#include "api/operation.h"
#include "decoders/tosa/constant_writer.h"

namespace weighbridge {

// In a JSON file or a shell script, 0.80 easily becomes 0.8.
inline std::string_view tosa_version(const Parameters& parameters) {
  return parameters.text("version") == "0.8" ? "0.80" : parameters.choice("version", {"1.0", "0.80"});
}

inline Response tosa_response(std::span<const TosaConstant> constants, std::string_view version) {
  return {.content_type = "application/octet-stream", .body = write_tosa_constants(constants, version)};
}

}  // namespace weighbridge
