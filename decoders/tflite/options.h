#pragma once

#include "decoders/graph.h"
#include "decoders/tflite/file.h"

namespace weighbridge::tflite {

// Gives a node its attributes, and the activation and branches that they name.
class OptionReader {
 public:
  explicit OptionReader(File& file) : file_(file) {}

  // Options that cannot be read are a problem on the node.
  void read(const wire::Operator& stored, Node& node);

 private:
  void read_builtin(const wire::Operator& stored, Node& node);
  void read_custom(const wire::Operator& stored, Node& node);
  void add_branches(Node& node) const;

  File& file_;
};

}  // namespace weighbridge::tflite
