#include "decoders/onnx/dequantize.h"

#include "decoders/error.h"
#include "decoders/reading/integers.h"
#include "kernels/quantize.h"

namespace weighbridge::onnx {
namespace {

constexpr float kFp4Levels[] = {0, 1.0F / 192,  2.0F / 3,  1,  1.0F / 3,  0.5F,  1.0F / 6,  0.25F,
                                0, -1.0F / 192, -2.0F / 3, -1, -1.0F / 3, -0.5F, -1.0F / 6, -0.25F};

// The first `columns` of each row of `bits`-bit codes in a uint8 tensor, whose rows hold `padded` codes.
ViewPtr unpacked(const Tensor& tensor, std::uint64_t bits, std::uint64_t rows, std::uint64_t columns,
                 std::uint64_t padded) {
  const View::Packed* stored = tensor.values->as<View::Packed>();
  const std::uint64_t count = checked_product(rows, padded, tensor.name);
  if (!stored || tensor.dtype != "uint8" || tensor.count != count * bits / 8) {
    fail(Failure::Damaged, "'{}' should be {} bytes of uint8, but is {} of shape {}", tensor.name, count * bits / 8,
         tensor.dtype, to_text(tensor.shape));
  }
  ViewPtr codes = views::packed(element_type(fmt::format("uint{}", bits)), stored->bytes, count, tensor.name);
  return views::strided(std::move(codes), 0, {rows, columns}, {static_cast<std::int64_t>(padded), 1}, tensor.name);
}

std::vector<std::uint32_t> block_of_each_column(const Tensor& groups, std::uint64_t columns, std::uint64_t blocks) {
  const std::vector<std::int64_t> numbers = read_integers(groups);
  if (numbers.size() < columns) fail(Failure::Damaged, "'{}' has fewer than {} entries", groups.name, columns);
  std::vector<std::uint32_t> cells(columns);
  for (std::size_t i = 0; i < columns; ++i) {
    if (static_cast<std::uint64_t>(numbers[i]) >= blocks) {
      fail(Failure::Damaged, "'{}' names block {} of {}", groups.name, numbers[i], blocks);
    }
    cells[i] = static_cast<std::uint32_t>(numbers[i]);
  }
  return cells;
}

// A scale with the rank of the codes may also be broadcast along other axes than the blocked one.
Shape blocks_of(const Quantized& input, std::size_t axis, std::uint64_t block_size) {
  const Shape& shape = input.codes.shape;
  const Shape& grid = input.scale.shape;
  Shape blocks(shape.size(), 1);
  for (std::size_t i = 0; i < shape.size(); ++i) {
    if (i == axis && block_size > 0) {
      blocks[i] = block_size;
    } else if (i < grid.size() && grid[i] == 1) {
      blocks[i] = std::max<std::uint64_t>(shape[i], 1);
    }
    if (grid.size() != shape.size() || grid[i] != divide_up(shape[i], blocks[i])) {
      fail(Failure::Damaged, "the scale '{}' of shape {} does not fit '{}' of shape {}", input.scale.name,
           to_text(grid), input.codes.name, to_text(shape));
    }
  }
  return blocks;
}

}  // namespace

RealValues linear(const Quantized& input, std::int64_t axis, std::int64_t block_size) {
  const Tensor& codes = input.codes;
  RealValues real{codes.dtype, codes.shape, nullptr, {{"kind", "affine"}}};
  Shape blocks = codes.shape;
  if (input.scale.count != 1 || (input.zero && input.zero->count != 1)) {
    const auto rank = static_cast<std::int64_t>(codes.shape.size());
    if (axis < -rank || axis >= rank) fail(Failure::Damaged, "'{}' has no axis {}", codes.name, axis);
    if (block_size < 0) fail(Failure::Damaged, "its block size is {}", block_size);
    const auto along = static_cast<std::size_t>(axis < 0 ? axis + rank : axis);
    if (block_size == 0 && input.scale.shape.size() <= 1) {
      blocks[along] = 1;
    } else {
      blocks = blocks_of(input, along, static_cast<std::uint64_t>(block_size));
    }
    real.quantization.emplace_back("axis", along);
    if (block_size > 0) real.quantization.emplace_back("block_size", block_size);
  }
  const auto spread = [&](const Tensor& grid) { return views::per_block(grid.values, codes.shape, blocks, grid.name); };
  real.values = views::affine(codes.values, spread(input.scale), input.zero ? spread(*input.zero) : nullptr);
  return real;
}

RealValues packed_rows(const Quantized& input, const PackedRows& layout) {
  const std::string& name = input.codes.name;
  if (layout.bits != 2 && layout.bits != 4 && layout.bits != 8) {
    fail(Failure::Damaged, "it has {} bits; only 2, 4 and 8 are known", layout.bits);
  }
  if (layout.rows <= 0 || layout.columns <= 0 || layout.block_size <= 0 || layout.block_size % 8 != 0) {
    fail(Failure::Damaged, "it has {} by {} values in blocks of {}", layout.rows, layout.columns, layout.block_size);
  }
  const auto bits = static_cast<std::uint64_t>(layout.bits);
  const auto block_size = static_cast<std::uint64_t>(layout.block_size);
  const auto rows = static_cast<std::uint64_t>(layout.rows);
  const auto columns = static_cast<std::uint64_t>(layout.columns);
  const std::uint64_t blocks = divide_up(columns, block_size);
  ViewPtr codes = unpacked(input.codes, bits, rows, columns, checked_product(blocks, block_size, name));

  View::Repeated::Axis along{columns, block_size};
  if (layout.groups) along = {columns, 1, block_of_each_column(*layout.groups, columns, blocks), blocks};
  const auto spread = [&](ViewPtr grid) { return views::repeated(std::move(grid), {{rows, 1}, along}, name); };
  ViewPtr zero;
  if (!input.zero) {
    zero = views::constant(static_cast<double>(1U << (bits - 1)), codes->count);
  } else if (input.zero->dtype == "uint8") {
    zero = spread(unpacked(*input.zero, bits, rows, blocks, divide_up(blocks * bits, 8) * 8 / bits));
  } else {
    zero = spread(input.zero->values);
  }
  return {fmt::format("uint{}", bits),
          {rows, columns},
          views::affine(std::move(codes), spread(input.scale.values), std::move(zero)),
          {{"kind", "affine"}, {"block_size", block_size}}};
}

RealValues recurrent(const Quantized& input) {
  const Tensor& codes = input.codes;
  if (codes.shape.size() != 3) fail(Failure::Damaged, "it has the shape {}, not three axes", to_text(codes.shape));
  const bool is_per_output = input.scale.shape.size() == 2;
  const Shape blocks = {1, codes.shape[1], is_per_output ? 1 : codes.shape[2]};
  const auto spread = [&](const Tensor& grid) { return views::per_block(grid.values, codes.shape, blocks, grid.name); };
  ViewPtr values = views::affine(codes.values, spread(input.scale), input.zero ? spread(*input.zero) : nullptr);
  return {codes.dtype,
          {codes.shape[0], codes.shape[2], codes.shape[1]},
          views::transposed(std::move(values), codes.shape, {0, 2, 1}),
          {{"kind", "affine"}, {"axis", is_per_output ? 1 : 0}}};
}

RealValues code_book(const Quantized& input, const CodeBookRows& layout) {
  const std::string& name = input.codes.name;
  const View::Packed* stored = input.codes.values->as<View::Packed>();
  if (layout.book != 0 && layout.book != 1) fail(Failure::Damaged, "its quant_type is {}, not 0 or 1", layout.book);
  if (!stored || input.codes.dtype != "uint8" || layout.rows <= 0 || layout.columns <= 0 || layout.block_size <= 0) {
    fail(Failure::Damaged, "it has {} by {} values in blocks of {}, stored as {}", layout.rows, layout.columns,
         layout.block_size, input.codes.dtype);
  }
  const Shape shape = {static_cast<std::uint64_t>(layout.rows), static_cast<std::uint64_t>(layout.columns)};
  const auto block_size = static_cast<std::uint64_t>(layout.block_size);
  const std::uint64_t count = element_count(shape, name);
  const Bytes book(layout.book == 0 ? kFp4Levels : std::data(kNf4Levels), sizeof(kFp4Levels));
  ViewPtr codes = views::packed(element_type("uint4_high_first"), stored->bytes, count, name);
  ViewPtr values = views::affine(views::lookup(std::move(codes), book, name),
                                 views::per_block(input.scale.values, {count}, {block_size}, name));
  return {"uint4",
          {shape[1], shape[0]},
          views::transposed(std::move(values), shape, {1, 0}),
          {{"kind", "codebook"}, {"type", layout.book == 0 ? "fp4" : "nf4"}, {"block_size", block_size}}};
}

}  // namespace weighbridge::onnx
