#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "decoders/value.h"

namespace weighbridge {

// A node of a fusing rule's syntax tree. A selection, `||` or `&&` of one thing is that thing.
struct Syntax {
  enum class Kind : std::uint8_t {
    Rule,       // The fused type, if given; one Layer.
    Layer,      // The type; a condition and Inputs, each if given.
    Inputs,     // A run of neighbouring inputs.
    Selection,  // Alternatives.
    Range,      // "from~to"; the one thing to repeat.
    Any,
    Constant,   // As written, a string with its quotes.
    Parameter,  // The name.
    Or,
    And,
    Comp,  // The operator; two values.
  };

  Kind kind;
  std::string literal;
  std::size_t offset = 0;
  std::vector<Syntax> children;
  bool stays_outside = false;  // It is followed by `!`.
  std::uint64_t from = 0;      // A Range's bounds.
  std::uint64_t to = 0;
};

inline constexpr std::uint64_t kUnbounded = UINT64_MAX;

// The tensor format that a rule is for, or that a request is in. Empty means any.
struct Scope {
  std::string dtype;
  std::string layout;

  bool admits(const Scope& request) const {
    return (dtype.empty() || dtype == request.dtype) && (layout.empty() || layout == request.layout);
  }
};

struct SyntaxError {
  std::size_t offset;  // In bytes, of the token at fault.
  std::string message;
};

struct Rule {
  Scope scope;
  Syntax tree{Syntax::Kind::Rule};
  std::optional<SyntaxError> error;  // Then the rest means nothing.
};

Rule parse_rule(std::string_view text);

// {"kind", "literal", "flag", "offset", "children"}
Value tree_value(const Syntax& syntax);

}  // namespace weighbridge
