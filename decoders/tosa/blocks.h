#pragma once

#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "decoders/graph.h"
#include "decoders/tosa/file.h"
#include "decoders/tosa/profiles.h"

namespace weighbridge::tosa {

// Makes a graph of each block. The entry point is graph 0; the others keep their order.
class BlockReader {
 public:
  BlockReader(File& file, ProfileCheck& profiles);

  std::size_t graph_index(std::size_t block) const;
  // Its first values are the block's tensors and then its shapes, in order. What is wrong with an operator is a
  // problem on its node; what is wrong with the block's own inputs and outputs goes to `graph_error`.
  Graph read(std::size_t block, std::string& graph_error);

 private:
  class Scope;

  Node read_node(const wire::Operator& stored, const wire::Region* region, Scope& scope);
  void read_attributes(const wire::Operator& stored, const DataType* operand_type, Node& node);
  void add_branches(const wire::Region* region, Node& node) const;

  File& file_;
  ProfileCheck& profiles_;
  std::size_t entry_ = 0;
  std::unordered_map<std::string_view, std::size_t> first_block_of_region_;
  std::map<std::pair<const wire::Region*, std::string_view>, std::size_t> block_in_region_;
};

}  // namespace weighbridge::tosa
