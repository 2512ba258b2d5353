#pragma once

#include <vector>

#include "analysis/graph/rule.h"

namespace weighbridge {

// One instruction of the program that matches a node's inputs, as a regular expression matches characters.
struct Instruction {
  enum class Op : std::uint8_t {
    Any,    // Takes one input.
    Layer,  // Takes one input that matches the layer pattern `target`.
    Fork,   // Goes on; failing that, goes to `target`.
    Jump,   // Goes to `target`.
    Enter,  // Starts counting the repeats of a range.
    Loop,   // Goes on to one more repeat; failing that, stops counting and goes to `target`.
  };
  Op op;
  std::size_t target = 0;
  std::uint64_t from = 0;  // A Loop's bounds.
  std::uint64_t to = 0;
};

struct LayerPattern {
  std::string_view type;
  bool absorbs;  // No `!` is on it or above it.
  const Syntax* condition = nullptr;
  std::vector<Instruction> inputs;  // Empty when they are not looked at.
};

// The layers of a rule, its root first. They borrow from `rule`.
std::vector<LayerPattern> compile_pattern(const Syntax& rule);

}  // namespace weighbridge
