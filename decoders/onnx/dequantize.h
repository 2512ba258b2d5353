#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "decoders/tensor.h"

// The real values of quantized tensors, given what the operator that reads them says. Each function throws
// Failure::Damaged when the tensors do not fit together.
namespace weighbridge::onnx {

struct Quantized {
  const Tensor& codes;
  const Tensor& scale;
  const Tensor* zero;
};

struct RealValues {
  std::string dtype;
  Shape shape;
  ViewPtr values;
  Value::Map quantization;
};

// DequantizeLinear's rule: one scale, one for each index of `axis`, or one for each `block_size` indices of it.
RealValues linear(const Quantized& input, std::int64_t axis, std::int64_t block_size);

struct PackedRows {
  std::int64_t bits;
  std::int64_t block_size;
  std::int64_t rows;
  std::int64_t columns;
  const Tensor* groups = nullptr;  // Each column's block, where they are not in order.
};

// MatMulNBits's rule: rows of codes packed into bytes and padded to whole blocks. Gives [rows, columns].
RealValues packed_rows(const Quantized& input, const PackedRows& layout);

// DynamicQuantizeLSTM's rule. Its codes are [directions, inputs, outputs]; gives LSTM's [directions, outputs, inputs].
RealValues recurrent(const Quantized& input);

struct CodeBookRows {
  std::int64_t book;  // 0 is FP4 and 1 is NF4.
  std::int64_t block_size;
  std::int64_t rows;
  std::int64_t columns;
};

// MatMulBnb4's rule: 4-bit codes, the high half of a byte first, in blocks that run on across rows.
// Gives [columns, rows], as MatMul had it.
RealValues code_book(const Quantized& input, const CodeBookRows& layout);

}  // namespace weighbridge::onnx
