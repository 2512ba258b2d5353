#include <algorithm>

#include "decoders/packed/detectors.h"
#include "decoders/packed/float4.h"
#include "decoders/packed/pieces.h"
#include "decoders/reading/integers.h"

namespace weighbridge::packed {
namespace {

constexpr std::string_view kMethod = "compressed-tensors";

struct Layer {
  const Tensor* codes;
  const Tensor* scales;
  const Tensor* zeros;
  const Tensor* shape;
  const Tensor* group_index;
  const Tensor* divisor;
};

unsigned bits_of(const Tensor& codes, std::uint64_t columns) {
  constexpr unsigned kWidths[] = {4, 8, 2, 3, 5, 6, 7};
  const unsigned* bits = std::ranges::find_if(kWidths, [&](unsigned width) {
    return divide_up(checked_product(columns, width, codes.name), 32) == codes.shape[1];
  });
  require(bits != std::end(kWidths), codes, kMethod);
  return *bits;
}

// Codes are stored with half their range added. So are packed zero points; unpacked ones are signed.
ViewPtr zero_points(const Layer& layer, unsigned bits, const Shape& grid) {
  const auto half = static_cast<float>(1U << (bits - 1));
  if (layer.zeros == nullptr) return views::constant(half, layer.scales->count);
  if (layer.zeros->dtype != "int32") return plus(layer.zeros->values, half);
  require(layer.zeros->shape == Shape{divide_up(grid[0] * bits, 32), grid[1]}, *layer.zeros, kMethod);
  return views::column_packed(raw_bytes(*layer.zeros), bits, grid[0], grid[1], layer.zeros->name);
}

RealWeight unpack_integers(const Layer& layer) {
  const Tensor& codes = *layer.codes;
  require(codes.shape.size() == 2 && codes.count > 0 && layer.shape != nullptr && layer.shape->count == 2, codes,
          kMethod);
  const std::vector<std::int64_t> sizes = read_integers(*layer.shape);
  const Shape shape(sizes.begin(), sizes.end());
  const Shape grid = layer.scales->count == 1 ? Shape{1, 1} : Shape{shape[0], layer.scales->count / codes.shape[0]};
  require(shape[0] == codes.shape[0] &&
              (layer.scales->count == 1 || (!layer.scales->shape.empty() && layer.scales->shape[0] == shape[0])),
          codes, kMethod);
  const unsigned bits = bits_of(codes, shape[1]);
  const std::vector<View::Repeated::Axis> axes{
      {shape[0], shape[0] / grid[0]}, group_axis(shape[1], grid[1], std::nullopt, layer.group_index, *layer.scales)};
  const ViewPtr values =
      views::affine(row_packed(codes, bits, shape[1]), views::repeated(layer.scales->values, axes, layer.scales->name),
                    views::repeated(zero_points(layer, bits, grid), axes, codes.name));
  return {unsigned_type(bits), shape, values, grouped_quantization(kMethod, 1, axes.back().block)};
}

RealWeight unpack(const Layer& layer) {
  if (layer.codes->dtype == "int32") return unpack_integers(layer);
  require(layer.codes->dtype == "uint8", *layer.codes, kMethod);
  if (layer.divisor == nullptr) return unpack_float4(*layer.codes, *layer.scales, nullptr);
  // Unlike ModelOpt's weight_scale_2, this global scale divides.
  require(layer.divisor->dtype == "float32" && layer.divisor->count == 1, *layer.divisor, kMethod);
  const auto divisor = raw_bytes(*layer.divisor).read<float>(0, layer.divisor->name);
  return unpack_float4(*layer.codes, *layer.scales, views::constant(1 / divisor, 1));
}

}  // namespace

void derive_compressed_tensors(Checkpoint& checkpoint) {
  for (const std::string& name : checkpoint.prefixes_of("_packed")) {
    const auto beside = [&](const char* ending) { return checkpoint.find(name + ending); };
    const Layer layer{beside("_packed"), beside("_scale"), beside("_zero_point"),
                      beside("_shape"),  beside("_g_idx"), beside("_global_scale")};
    if (layer.scales == nullptr) continue;
    checkpoint.derive(name, {layer.codes, layer.scales, layer.zeros, layer.shape, layer.group_index, layer.divisor},
                      [&] { return unpack(layer); });
  }
}

}  // namespace weighbridge::packed
