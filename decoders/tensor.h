#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "decoders/value.h"
#include "decoders/view.h"

namespace weighbridge {

enum class Role : std::uint8_t {
  Weight,  // Biases and gains too.
  Codes,   // The source of a derived tensor.
  Scale,   // Zero points too.
  Alias,   // The same storage again.
  Other,   // Shapes, masks, counters.
};

std::string_view role_name(Role role);

// Where a graph reads a tensor.
struct Use {
  std::size_t graph;
  std::size_t node;
  std::size_t port;  // Index in the node's inputs.
};

struct Tensor {
  std::string name;
  std::string dtype;
  Shape shape;
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;  // As stored; for a derived tensor, those of its sources.
  ViewPtr values;           // Real values, row-major. Null for strings and for an unavailable tensor.
  std::string unavailable;  // Why it cannot be read.
  // Null, or {"kind": "affine" | "fixpoint" | "block" | "codebook"} with what applies of "axis", "block_size",
  // "fix_point", "scale" and "zero_point" (per tensor) and "method" (gptq, awq, ...).
  Value quantization;
  // A decoder sets it where the file shows it. Otherwise finish_model decides from type, uses and name.
  std::optional<Role> role;
  std::optional<std::size_t> alias_of;
  std::vector<std::size_t> derived_from;  // The codes first.
  std::string logical_name;
  std::vector<Use> used_by;  // Filled by finish_model.
};

// A dense tensor whose data starts at the front of `data`. Throws Failure::Damaged when that is too short.
Tensor stored_tensor(std::string name, const ElementType& type, Shape shape, Bytes data,
                     std::endian order = std::endian::little);

// Listed without values. An empty `reason` is for text, which has none to miss; any other makes the model incomplete.
// Complex numbers are unavailable.
Tensor tensor_without_values(std::string name, std::string dtype, Shape shape, std::uint64_t bytes, std::string reason);

}  // namespace weighbridge
