#pragma once

#include <string_view>
#include <unordered_map>

#include "decoders/model.h"
#include "decoders/tosa/file.h"

namespace weighbridge::tosa {

class ConstantReader {
 public:
  ConstantReader(File& file, Model& model) : file_(file), model_(model) {}

  // Appends the block's tensors and shapes that have data to the model, and ties the values of `graph` to them.
  void read(const wire::Block& block, Graph& graph);

 private:
  Tensor read_tensor(const wire::Tensor& stored, const GraphValue& value, Bytes data) const;
  void apply_block_scales(const wire::Tensor& stored, Tensor& tensor) const;
  void mark_repeated_variable(const wire::Tensor& stored, Bytes data);

  File& file_;
  Model& model_;
  // The index in Model::tensors and the initial value of each variable.
  std::unordered_map<std::string_view, std::pair<std::size_t, Bytes>> variables_;
};

}  // namespace weighbridge::tosa
