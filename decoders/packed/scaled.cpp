#include "decoders/packed/detectors.h"
#include "decoders/packed/pieces.h"

namespace weighbridge::packed {
namespace {

constexpr std::string_view kLayout = "a weight with its scales";
constexpr std::int64_t kUsualBlock = 128;

struct Spelling {
  std::string_view scale;
  std::string_view codes;  // In place of `scale`, at the end of the name.
};
constexpr Spelling kSpellings[] = {
    {"_scale", ""},
    {"_scale_inv", ""},  // It multiplies too, despite its name.
    {".scale_weight", ".weight"},
};

// How many values share a scale along each axis.
Shape blocks_of(const Tensor& codes, const Tensor& scale, const Value& settings) {
  const std::size_t rank = codes.shape.size();
  Shape grid = scale.count == 1 ? Shape() : scale.shape;
  const bool has_every_axis = grid.size() == rank;
  require(has_every_axis || (grid.size() < rank && std::equal(grid.begin(), grid.end(), codes.shape.begin())), codes,
          kLayout);
  grid.resize(rank, 1);

  // Square tiles end in partial ones, so their size is not the quotient. Groups within a row divide it evenly.
  const bool is_tiled = rank >= 2 && grid[rank - 2] != codes.shape[rank - 2];
  const Value::List* stated = settings["weight_block_size"].list();
  Shape blocks(rank);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    std::optional<std::int64_t> size;
    if (axis + 2 >= rank && is_tiled) size = kUsualBlock;
    if (axis + 2 >= rank && stated != nullptr && stated->size() == 2) size = (*stated)[axis + 2 - rank].integer();
    blocks[axis] = block_size(codes.shape[axis], grid[axis], size, scale);
  }
  return blocks;
}

Value::Map quantization_of(const Tensor& codes, const Tensor& scale, const Shape& blocks) {
  Value::Map quantization{{"kind", "affine"}, {"method", "scaled"}};
  if (scale.count == 1) return quantization;
  if (scale.count == codes.shape.front() && blocks.front() == 1) {
    quantization.emplace_back("axis", 0);
  } else {
    quantization.emplace_back("block_shape", Value::list_of(blocks));
  }
  return quantization;
}

RealWeight unpack(const Tensor& codes, const Tensor& scale, const Tensor* zero, const Value& settings) {
  require(scale.dtype.find("float") != std::string::npos || scale.dtype == "uint8", codes, kLayout);
  const Shape blocks = blocks_of(codes, scale, settings);
  const auto spread = [&](const ViewPtr& grid) { return views::per_block(grid, codes.shape, blocks, scale.name); };
  return {codes.dtype, codes.shape,
          views::affine(codes.values, spread(scale_values(scale)), zero != nullptr ? spread(zero->values) : nullptr),
          quantization_of(codes, scale, blocks)};
}

}  // namespace

void derive_scaled(Checkpoint& checkpoint) {
  for (const Spelling& spelling : kSpellings) {
    for (const std::string& prefix : checkpoint.prefixes_of(spelling.scale)) {
      const std::string name = prefix + std::string(spelling.codes);
      const Tensor* codes = checkpoint.find(name);
      const Tensor* scale = checkpoint.find(prefix + std::string(spelling.scale));
      const Tensor* zero = checkpoint.find(name + "_zero_point");
      const bool is_narrow = codes != nullptr && (codes->dtype == "int8" || codes->dtype.starts_with("float8"));
      if (!is_narrow || codes->count == 0 || !codes->quantization.is_null()) continue;
      checkpoint.derive(name, {codes, scale, zero},
                        [&] { return unpack(*codes, *scale, zero, checkpoint.settings()); });
    }
  }
}

}  // namespace weighbridge::packed
