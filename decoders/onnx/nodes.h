#pragma once

#include <string_view>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "decoders/bytes.h"
#include "decoders/graph.h"

// The messages that a graph is made of, as views of the file.
namespace weighbridge::onnx {

using Names = boost::container::small_vector<std::string_view, 8>;

struct NodeMessage {
  std::string_view name;
  std::string_view type;
  std::string_view domain;
  std::string_view overload;
  Names inputs;  // An empty name is an optional input left out.
  Names outputs;
  std::vector<Bytes> attributes;
};

NodeMessage read_node(Bytes message);

struct Attribute {
  std::string_view name;
  Value value;
  std::vector<Bytes> graphs;
};

Attribute read_attribute(Bytes message);

// A ValueInfoProto, with its name as it lies in the file.
std::pair<std::string_view, GraphValue> read_value_info(Bytes message);

}  // namespace weighbridge::onnx
