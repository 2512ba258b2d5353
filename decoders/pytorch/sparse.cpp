#include "decoders/pytorch/sparse.h"

#include <algorithm>

#include "decoders/error.h"
#include "decoders/reading/integers.h"

namespace weighbridge::pytorch {
namespace {

using Positions = std::vector<std::uint64_t>;

struct Compressed {
  std::string_view layout;
  bool by_rows;
  bool has_blocks;
};
constexpr Compressed kCompressed[] = {
    {"torch.sparse_csr", true, false},
    {"torch.sparse_csc", false, false},
    {"torch.sparse_bsr", true, true},
    {"torch.sparse_bsc", false, true},
};

[[noreturn]] void refuse(std::string_view name) {
  fail(Failure::Damaged, "the indices of the sparse tensor '{}' do not fit its shape and values", name);
}

void require(bool holds, std::string_view name) {
  if (!holds) refuse(name);
}

std::uint64_t below(std::int64_t index, std::uint64_t size, std::string_view name) {
  require(static_cast<std::uint64_t>(index) < size, name);  // A negative one is larger than any size.
  return index;
}

// The first position of each stored entry. Dimensions after the sparse ones are dense.
Positions coordinate_starts(const Tensor& indices, const Shape& shape, std::string_view name) {
  require(indices.shape.size() == 2 && indices.shape[0] <= shape.size(), name);
  const Integers coordinates(indices);
  const std::vector<std::int64_t> strides = row_major_strides(shape);
  const std::uint64_t entries = indices.shape[1];
  Positions starts(entries);
  for (std::size_t axis = 0; axis < indices.shape[0]; ++axis) {
    const std::uint64_t size = shape[axis];
    const std::uint64_t stride = strides[axis];
    for (std::uint64_t entry = 0; entry < entries; ++entry)
      starts[entry] += below(coordinates[axis * entries + entry], size, name) * stride;
  }
  return starts;
}

// The first position of each row of each stored block; without blocks, of each entry.
Positions compressed_starts(const Compressed& kind, const std::vector<Tensor>& indices, const Tensor& values,
                            const Shape& shape, std::string_view name) {
  require(indices.size() == 2 && !indices[1].shape.empty(), name);
  const std::size_t row_axis = indices[1].shape.size() - 1;  // Batch dimensions come first.
  require(shape.size() >= row_axis + 2 && values.shape.size() == shape.size() + (kind.has_blocks ? 1 : -1), name);
  const std::uint64_t height = kind.has_blocks ? values.shape[row_axis + 1] : 1;
  const std::uint64_t width = kind.has_blocks ? values.shape[row_axis + 2] : 1;
  const std::uint64_t rows = shape[row_axis] / height;
  const std::uint64_t columns = shape[row_axis + 1] / width;
  const std::uint64_t lines = kind.by_rows ? rows : columns;
  const std::uint64_t entries = indices[1].shape.back();
  const std::uint64_t batches = element_count(Shape(shape.begin(), shape.begin() + row_axis), name);
  require(indices[0].count == batches * (lines + 1) && indices[1].count == checked_product(batches, entries, name) &&
              checked_product(indices[1].count, height, name) <= values.count,
          name);

  const std::vector<std::int64_t> bounds = read_integers(indices[0]);
  const Integers places(indices[1]);
  const std::vector<std::int64_t> strides = row_major_strides(shape);
  Positions starts;
  starts.reserve(places.size() * height);
  for (std::uint64_t batch = 0; batch < batches; ++batch) {
    std::uint64_t entry = 0;
    for (std::uint64_t line = 0; line < lines; ++line) {
      const std::int64_t* bound = &bounds[batch * (lines + 1) + line];
      require(below(bound[0], entries + 1, name) == entry, name);
      for (const std::uint64_t end = below(bound[1], entries + 1, name); entry < end; ++entry) {
        const std::uint64_t place = below(places[batch * entries + entry], kind.by_rows ? columns : rows, name);
        const std::uint64_t top = batch * shape[row_axis] + (kind.by_rows ? line : place) * height;
        const std::uint64_t left = (kind.by_rows ? place : line) * width * strides[row_axis + 1];
        for (std::uint64_t row = top; row < top + height; ++row) starts.push_back(row * strides[row_axis] + left);
      }
    }
    require(entry == entries, name);
  }
  return starts;
}

// Each start is followed by the same number of neighbouring values.
Positions spread(Positions starts, std::uint64_t values, std::string_view name) {
  require(!starts.empty() && values % starts.size() == 0, name);
  const std::uint64_t run = values / starts.size();
  if (run == 1) return starts;
  Positions positions(values);
  for (std::uint64_t at = 0; at < values; ++at) positions[at] = starts[at / run] + at % run;
  return positions;
}

}  // namespace

Tensor sparse_tensor(std::string name, std::string_view layout, const Shape& shape, const std::vector<Tensor>& indices,
                     const Tensor& values) {
  const Compressed* compressed = std::ranges::find(kCompressed, layout, &Compressed::layout);
  const bool is_coordinates = layout == "torch.sparse_coo";
  Tensor tensor = tensor_without_values(std::move(name), values.dtype, shape, values.bytes, values.unavailable);
  for (const Tensor& part : indices) {
    tensor.bytes += part.bytes;
    if (!part.values) tensor.unavailable = part.unavailable;
  }
  if (!is_coordinates && compressed == std::end(kCompressed))
    tensor.unavailable = "its sparse layout is not a known one";
  if (!tensor.unavailable.empty()) return tensor;

  Positions positions;
  if (values.count > 0) {
    require(
        tensor.count > 0 && (!is_coordinates || (!indices[0].shape.empty() && indices[0].shape.back() <= values.count)),
        tensor.name);
    positions = spread(is_coordinates ? coordinate_starts(indices[0], shape, tensor.name)
                                      : compressed_starts(*compressed, indices, values, shape, tensor.name),
                       values.count, tensor.name);
  }
  tensor.values = views::sparse(values.values, std::move(positions), tensor.count, tensor.name);
  return tensor;
}

}  // namespace weighbridge::pytorch
