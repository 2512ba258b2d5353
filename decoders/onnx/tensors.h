#pragma once

#include <string>
#include <vector>

#include "decoders/format.h"

namespace weighbridge::onnx {

// The report's name for a TensorProto.DataType.
std::string dtype_name(std::int64_t code);

// A tensor that is only an attribute: its type, its shape and, when it has just one, its value.
Value shown_tensor(Bytes message);

// Each tensor gets the name inside it unless `name` is given.
class TensorReader {
 public:
  TensorReader(const DecodeContext& context, Model& model) : context_(context), model_(model) {}

  Tensor dense(Bytes message, std::string_view name = {});
  Tensor sparse(Bytes message, std::string_view name = {});
  // The value of a Constant node, from one of its attributes; none if that attribute holds no value.
  std::optional<Tensor> constant(Bytes attribute, std::string_view name);

 private:
  const DecodeContext& context_;
  Model& model_;
  std::uint64_t sparse_positions_ = 0;
};

}  // namespace weighbridge::onnx
