#include "decoders/packed/pieces.h"

#include "decoders/error.h"
#include "decoders/reading/integers.h"

namespace weighbridge::packed {

void require(bool fits, const Tensor& codes, std::string_view layout) {
  if (fits) return;
  fail(Failure::Damaged,
       "'{}' ({} of shape {}) and the tensors beside it are named like {}, but are laid out otherwise", codes.name,
       codes.dtype, to_text(codes.shape), layout);
}

Bytes raw_bytes(const Tensor& tensor) {
  const View::Packed* stored = tensor.values->as<View::Packed>();
  if (stored == nullptr || (stored->order != std::endian::little && stored->type->block_bytes > 1)) {
    fail(Failure::Damaged, "'{}' is strided or big-endian; save the checkpoint as safetensors to unpack it",
         tensor.name);
  }
  return stored->bytes.slice(0, stored->type->bytes_for(tensor.count), tensor.name);
}

ViewPtr reinterpreted(const Tensor& tensor, std::string_view type) {
  const ElementType& row = element_type(type);
  const Bytes bytes = raw_bytes(tensor);
  return views::packed(row, bytes, bytes.size() * row.block_values / row.block_bytes, tensor.name);
}

std::string unsigned_type(unsigned bits) { return fmt::format("uint{}", bits); }

ViewPtr row_packed(const Tensor& words, unsigned bits, std::uint64_t columns) {
  const std::uint64_t row_bits = words.shape[1] * 32;
  require(row_bits % bits == 0 && columns <= row_bits / bits, words, "rows of packed codes");
  return views::strided(reinterpreted(words, unsigned_type(bits)), 0, {words.shape[0], columns},
                        {static_cast<std::int64_t>(row_bits / bits), 1}, words.name);
}

ViewPtr plus(const ViewPtr& view, float addend) {
  return views::affine(view, views::constant(1, view->count), views::constant(-addend, view->count));
}

ViewPtr scale_values(const Tensor& scale) {
  return scale.dtype == "uint8" ? reinterpreted(scale, "float8_e8m0") : scale.values;
}

std::uint64_t block_size(std::uint64_t length, std::uint64_t cells, std::optional<std::int64_t> stated,
                         const Tensor& scale) {
  if (length > 0 && cells > 0) {
    if (cells == 1) return length;
    const std::uint64_t even = length % cells == 0 ? length / cells : 0;
    const auto given = static_cast<std::uint64_t>(std::max<std::int64_t>(stated.value_or(0), 0));
    for (const std::uint64_t block : {given, even, std::bit_ceil(divide_up(length, cells))}) {
      if (block > 0 && divide_up(length, block) == cells) return block;
    }
  }
  fail(Failure::Damaged, "'{}' has {} scales for {} values, which no block size explains", scale.name, cells, length);
}

View::Repeated::Axis group_axis(std::uint64_t length, std::uint64_t groups, std::optional<std::int64_t> stated,
                                const Tensor* group_index, const Tensor& scale) {
  if (group_index == nullptr) return {length, block_size(length, groups, stated, scale)};
  require(group_index->count == length && groups > 0 && groups <= UINT32_MAX, *group_index, "a group for each input");
  View::Repeated::Axis axis{length, std::max<std::uint64_t>(divide_up(length, groups), 1), {}, groups};
  axis.cell_of.reserve(length);
  bool in_order = divide_up(length, axis.block) == groups;
  for (const std::int64_t group : read_integers(*group_index)) {
    if (group < 0 || static_cast<std::uint64_t>(group) >= groups) {
      fail(Failure::Damaged, "'{}' names group {}, but there are {}", group_index->name, group, groups);
    }
    in_order = in_order && axis.cell_of.size() / axis.block == static_cast<std::uint64_t>(group);
    axis.cell_of.push_back(group);
  }
  return in_order ? View::Repeated::Axis{length, axis.block} : axis;
}

Value::Map grouped_quantization(std::string_view method, std::size_t axis, std::uint64_t block_size) {
  return {{"kind", "affine"}, {"method", method}, {"axis", axis}, {"block_size", block_size}};
}

}  // namespace weighbridge::packed
