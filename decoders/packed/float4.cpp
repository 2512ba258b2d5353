#include "decoders/packed/float4.h"

#include "decoders/packed/detectors.h"
#include "decoders/packed/pieces.h"

namespace weighbridge::packed {
namespace {

constexpr std::uint64_t kMxBlock = 32;
constexpr std::uint64_t kNvBlock = 16;

ViewPtr times(const ViewPtr& values, const Shape& shape, const ViewPtr& factor, std::string_view name) {
  return views::affine(values, views::per_axis(factor, shape, 0, name));
}

}  // namespace

RealWeight unpack_float4(const Tensor& codes, const Tensor& scales, const ViewPtr& factor) {
  const bool is_nv = scales.dtype == "float8_e4m3fn";
  const std::string_view method = is_nv ? "nvfp4" : "mxfp4";
  const std::uint64_t block = is_nv ? kNvBlock : kMxBlock;
  const ViewPtr values = reinterpreted(codes, "float4_e2m1");
  Shape shape = scales.shape;
  require((is_nv || scales.dtype == "uint8" || scales.dtype == "float8_e8m0") && !shape.empty() &&
              codes.shape.size() >= shape.size() && std::equal(shape.begin(), shape.end() - 1, codes.shape.begin()) &&
              values->count > 0 && values->count == checked_product(scales.count, block, codes.name),
          codes, method);
  shape.back() *= block;
  const ViewPtr grid = factor ? times(scale_values(scales), scales.shape, factor, scales.name) : scale_values(scales);
  return {"float4_e2m1", shape, views::affine(values, views::per_block(grid, {values->count}, {block}, codes.name)),
          grouped_quantization(method, shape.size() - 1, block)};
}

void derive_mxfp4(Checkpoint& checkpoint) {
  for (const std::string& prefix : checkpoint.prefixes_of("blocks")) {
    if (!prefix.ends_with('.') && !prefix.ends_with('_')) continue;
    const Tensor* codes = checkpoint.find(prefix + "blocks");
    const Tensor* scales = checkpoint.find(prefix + "scales");
    if (scales == nullptr || codes->dtype != "uint8") continue;
    checkpoint.derive(prefix.substr(0, prefix.size() - 1), {codes, scales},
                      [&] { return unpack_float4(*codes, *scales, nullptr); });
  }
}

void derive_nvfp4(Checkpoint& checkpoint) {
  for (const std::string& name : checkpoint.prefixes_of("_scale_2")) {
    const Tensor* codes = checkpoint.find(name);
    const Tensor* scales = checkpoint.find(name + "_scale");
    const Tensor* factor = checkpoint.find(name + "_scale_2");
    if (scales == nullptr) continue;
    checkpoint.derive(name, {codes, scales, factor}, [&] {
      require(scales->dtype == "float8_e4m3fn", *codes, "nvfp4");
      return unpack_float4(*codes, *scales, factor->values);
    });
  }
}

void derive_nvfp4_factors(Checkpoint& checkpoint) {
  for (const std::string& prefix : checkpoint.prefixes_of(".scale")) {
    const Tensor* blocks = checkpoint.find(prefix + ".weight");
    const Tensor* factor = checkpoint.find(prefix + ".scale");
    if (blocks == nullptr || blocks->dtype != "nvfp4") continue;
    checkpoint.derive(blocks->name, {blocks, factor}, [&] {
      return RealWeight{"nvfp4",
                        blocks->shape,
                        times(blocks->values, blocks->shape, factor->values, factor->name),
                        {{"kind", "block"}, {"method", "nvfp4"}, {"block_size", kNvBlock}}};
    });
  }
}

}  // namespace weighbridge::packed
