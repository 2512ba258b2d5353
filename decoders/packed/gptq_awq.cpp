#include <algorithm>

#include "decoders/error.h"
#include "decoders/packed/detectors.h"
#include "decoders/packed/pieces.h"

// Both store a weight as [inputs, outputs], under the same names. GPTQ packs down the inputs, AWQ along the outputs.
namespace weighbridge::packed {
namespace {

constexpr std::string_view kLayout = "GPTQ or AWQ (GEMM)";
constexpr std::int64_t kUsualGroup = 128;

struct Layer {
  const Tensor* codes;
  const Tensor* scales;
  const Tensor* zeros;
  const Tensor* group_index;

  std::uint64_t groups() const { return scales->shape[0]; }
  std::uint64_t outputs() const { return scales->shape[1]; }
};

// Version 1 of GPTQ stores each zero point less one, version 2 as it is, and the tensors do not say which they are.
struct ZeroOffset {
  int value;
  std::string_view evidence;
};

// The one value of all the codes, if they have one.
std::optional<unsigned> uniform_code(Bytes words, unsigned bits) {
  if (words.size() < bits) return std::nullopt;
  std::uint64_t eight_codes = 0;
  std::memcpy(&eight_codes, words.data(), bits);
  const std::uint64_t mask = (1U << bits) - 1;
  for (unsigned at = 1; at < 8; ++at) {
    if ((eight_codes >> (at * bits) & mask) != (eight_codes & mask)) return std::nullopt;
  }
  if (!std::equal(words.data() + bits, words.end(), words.data())) return std::nullopt;
  return eight_codes & mask;
}

ZeroOffset zero_offset(Checkpoint& checkpoint, const Tensor& zeros, unsigned bits) {
  const Value& settings = checkpoint.settings();
  const bool says_v2 = settings["checkpoint_format"] == Value("gptq_v2") || settings["format"] == Value("gptq_v2");
  const int stated = says_v2 ? 0 : 1;
  // A symmetric quantizer puts every zero point in the middle, which is surer than a configuration.
  const unsigned middle = 1U << (bits - 1);
  const auto code = uniform_code(raw_bytes(zeros), bits);
  if (settings["sym"].flag() != false && (code == middle || code == middle - 1)) {
    const int shown = static_cast<int>(middle - *code);
    if (!settings.is_null() && shown != stated) {
      checkpoint.warn_once(
          fmt::format("the configuration says GPTQ version {}, but the zero points show version {}, "
                      "which is used",
                      2 - stated, 2 - shown));
    }
    return {shown, "zero points"};
  }
  if (!settings.is_null()) return {stated, "configuration"};
  checkpoint.warn_once(
      "nothing says which version of GPTQ this is, so the usual version 1 (zero points stored less one) is assumed. "
      "Give the folder with its config.json to settle it");
  return {1, "assumed"};
}

unsigned gptq_bits(const Layer& layer) {
  constexpr unsigned kWidths[] = {4, 8, 3, 2};
  const unsigned* bits = std::ranges::find_if(kWidths, [&](unsigned width) {
    return divide_up(layer.outputs() * width, 32) == layer.zeros->shape[1] &&
           (layer.group_index == nullptr || divide_up(layer.group_index->count * width, 32) == layer.codes->shape[0]);
  });
  require(bits != std::end(kWidths), *layer.codes, kLayout);
  return *bits;
}

RealWeight dequantized(const Layer& layer, const Value& settings, std::string_view method, unsigned bits,
                       const ViewPtr& codes, const ViewPtr& zeros) {
  const std::uint64_t inputs = codes->count / layer.outputs();
  const auto stated =
      settings["group_size"].integer() ? settings["group_size"].integer() : settings["q_group_size"].integer();
  const std::vector<View::Repeated::Axis> axes{
      group_axis(inputs, layer.groups(), stated.value_or(kUsualGroup), layer.group_index, *layer.scales),
      {layer.outputs(), 1}};
  const ViewPtr stored = views::affine(codes, views::repeated(layer.scales->values, axes, layer.scales->name),
                                       views::repeated(zeros, axes, layer.zeros->name));
  return {unsigned_type(bits),
          {layer.outputs(), inputs},
          views::transposed(stored, {inputs, layer.outputs()}, {1, 0}),
          grouped_quantization(method, 1, axes.front().block)};
}

RealWeight unpack_gptq(Checkpoint& checkpoint, const Layer& layer) {
  const unsigned bits = gptq_bits(layer);
  const std::uint64_t inputs =
      layer.group_index != nullptr ? layer.group_index->count : layer.codes->shape[0] * 32 / bits;
  const ViewPtr codes = views::column_packed(raw_bytes(*layer.codes), bits, inputs, layer.outputs(), layer.codes->name);
  const ViewPtr zeros = row_packed(*layer.zeros, bits, layer.outputs());
  const ZeroOffset offset = zero_offset(checkpoint, *layer.zeros, bits);
  RealWeight weight =
      dequantized(layer, checkpoint.settings(), "gptq", bits, codes, offset.value == 0 ? zeros : plus(zeros, 1));
  weight.quantization.emplace_back("zero_offset", offset.value);
  weight.quantization.emplace_back("zero_offset_from", offset.evidence);
  return weight;
}

RealWeight unpack(Checkpoint& checkpoint, const Layer& layer) {
  const auto is_words = [](const Tensor* tensor) {
    return tensor != nullptr && tensor->dtype == "int32" && tensor->shape.size() == 2 && tensor->count > 0;
  };
  require(is_words(layer.codes) && is_words(layer.zeros) && layer.scales->shape.size() == 2 &&
              layer.zeros->shape[0] == layer.groups(),
          *layer.codes, kLayout);
  const std::uint64_t columns = layer.codes->shape[1];
  if (columns == layer.outputs()) return unpack_gptq(checkpoint, layer);
  require(columns * 8 == layer.outputs() && layer.zeros->shape[1] == columns, *layer.codes, kLayout);
  return dequantized(layer, checkpoint.settings(), "awq", 4, reinterpreted(*layer.codes, "uint4_interleaved"),
                     reinterpreted(*layer.zeros, "uint4_interleaved"));
}

}  // namespace

void derive_gptq_and_awq(Checkpoint& checkpoint) {
  for (const std::string& prefix : checkpoint.prefixes_of("qweight")) {
    const Layer layer{checkpoint.find(prefix + "qweight"), checkpoint.find(prefix + "scales"),
                      checkpoint.find(prefix + "qzeros"), checkpoint.find(prefix + "g_idx")};
    if (layer.scales == nullptr) continue;
    checkpoint.derive(prefix + "weight", {layer.codes, layer.scales, layer.zeros, layer.group_index},
                      [&] { return unpack(checkpoint, layer); });
  }
}

}  // namespace weighbridge::packed
