#pragma once

#include <cstdint>
#include <memory>
#include <memory_resource>
#include <span>
#include <string_view>
#include <vector>

#include "decoders/bytes.h"
#include "decoders/limits.h"

namespace weighbridge::pytorch {

// A pickled value as inert data: a global is only its name, and a call only a record of its arguments.
// Objects can be shared and can contain themselves.
struct Object {
  enum class Kind : std::uint8_t {
    None,
    Bool,
    Integer,
    Float,
    Text,
    Opaque,    // Bytes, or an integer beyond 64 bits.
    Sequence,  // A tuple, list or set.
    Dict,
    Global,      // `text` is its name and `callee` its module.
    Call,        // Of `callee` with `arguments`. The result may be filled like a list or a dict, and given a `state`.
    Persistent,  // `arguments` is its id.
  };

  using List = std::span<const Object*>;

  Kind kind;
  std::uint32_t index;       // Among its pickle's objects.
  std::int64_t integer = 0;  // For a Float, its bits.
  std::string_view text{};
  List items{};
  List entries{};  // Keys and values by turns.
  const Object* callee = nullptr;
  const Object* arguments = nullptr;
  const Object* state = nullptr;

  double real() const { return std::bit_cast<double>(integer); }
  // The name of a global of PyTorch's; empty for anything else.
  std::string_view torch_name() const;
  // The value under a text key; null when there is none.
  const Object* find(std::string_view key) const;
};

struct Pickle {
  // Holds the objects and their lists, which are many and small. Texts borrow the pickle's bytes.
  std::unique_ptr<std::pmr::memory_resource> arena = std::make_unique<std::pmr::monotonic_buffer_resource>();
  std::vector<const Object*> objects;
  const Object* root = nullptr;
  std::uint64_t size = 0;  // Bytes up to and with the stop code.
};

// Reads the pickle at the front of `bytes`. Nothing is imported or called.
Pickle read_pickle(Bytes bytes, const Limits& limits);

}  // namespace weighbridge::pytorch
