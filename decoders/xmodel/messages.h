#pragma once

#include <cstdint>
#include <deque>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "decoders/bytes.h"
#include "decoders/limits.h"
#include "decoders/name_map.h"
#include "decoders/value.h"

// The messages of XIR's serial_v2.Graph, as views of the file.
namespace weighbridge::xmodel {

// A map from name to AttrValue. Values are decoded on demand.
class Attributes {
 public:
  void add(Bytes entry);
  Bytes raw(std::string_view name) const;  // The AttrValue; empty when absent.
  Value operator[](std::string_view name) const;
  Value::Map all() const;  // In name order.

 private:
  std::vector<std::pair<std::string_view, Bytes>> entries_;
};

// Any of the 29 kinds; null when none is set. Bytes are shown by their size.
Value attribute_value(Bytes message);
Bytes attribute_bytes(Bytes message);
std::unordered_map<std::string_view, Bytes> attribute_byte_map(Bytes message);

struct Argument {
  std::string_view name;
  std::vector<std::string_view> producers;  // Names of ops.
};

struct OutputTensor {
  std::string_view name;
  std::vector<std::int32_t> dimensions;  // -1 where unknown.
  std::int32_t family = 0;
  std::int32_t bits = 0;
  Attributes attributes;

  bool is_fix_point() const;
  std::string dtype() const;
};

struct Op {
  std::string_view name;
  std::string_view type;
  Attributes attributes;
  std::vector<Argument> arguments;
  OutputTensor output;

  bool is_constant() const { return type == "const" || type == "const-fix"; }
};

struct Subgraph {
  std::string_view name;
  std::vector<std::string_view> ops;
  Attributes attributes;
  std::vector<Subgraph> children;
};

struct File {
  std::uint64_t size = 0;
  std::string_view name;
  std::deque<Op> ops;
  Attributes attributes;
  std::vector<Bytes> definitions;
  bool has_tree = false;
  Subgraph root;
  std::string tree_error;  // Why `root` could not be read.

  NameMap<std::size_t> op_named;              // The first of each name.
  std::optional<std::size_t> first_repeated;  // The first op whose name is taken.
  NameMap<std::size_t> partition_of;          // By op: the child of the root that holds it.
};

File read_file(Bytes content, const Limits& limits);

}  // namespace weighbridge::xmodel
