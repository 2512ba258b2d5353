#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "decoders/shape.h"

namespace weighbridge {

enum class Severity : std::uint8_t { Error, Warning, Note };  // The worst first.

constexpr std::string_view severity_name(Severity severity) {
  return severity == Severity::Error ? "error" : severity == Severity::Warning ? "warning" : "note";
}

// Something that a check or a diff has to say.
struct Finding {
  std::string rule;
  Severity severity;
  std::string message;  // A sentence that says what it means.
  std::string tensor;   // Its name; with no `index`, the finding is about the whole model.
  std::optional<std::size_t> index;
  std::optional<Shape> position;        // Of the first or the worst of the values concerned,
  std::optional<std::uint64_t> offset;  // and the same in row-major order.
  std::optional<std::uint64_t> count;   // How many values or channels are concerned.
};

}  // namespace weighbridge
