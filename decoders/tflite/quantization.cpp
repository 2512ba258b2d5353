#include "decoders/tflite/quantization.h"

#include <algorithm>

#include "decoders/error.h"

namespace weighbridge::tflite {
namespace {

void make_unavailable(Tensor& tensor, std::string reason) {
  tensor.values = nullptr;
  tensor.unavailable = std::move(reason);
}

// The vector is often not aligned.
std::int64_t zero_point_at(const wire::QuantizationParameters& parameters, std::size_t index) {
  const Bytes all = flat::bytes_of(parameters.zero_point());
  return all.empty() ? 0 : all.read<std::int64_t>(index * sizeof(std::int64_t), "a zero point");
}

// Converters leave a lone scale of 0 on tensors that they did not quantize.
bool has_scales(const wire::QuantizationParameters& parameters) {
  const auto& scales = flat::items(parameters.scale());
  return scales.size() > 1 || (scales.size() == 1 && scales[0] != 0);
}

bool has_details(const wire::QuantizationParameters* parameters) {
  return parameters != nullptr && parameters->details_type() != wire::QuantizationDetails::NONE;
}

// Null when all are zero.
ViewPtr zero_points(const wire::QuantizationParameters& parameters, const Tensor& tensor, std::size_t axis) {
  const std::size_t count = flat::items(parameters.zero_point()).size();
  const std::int64_t first = zero_point_at(parameters, 0);
  for (std::size_t i = 1; i < count; ++i) {
    if (zero_point_at(parameters, i) == first) continue;
    const Bytes all = flat::bytes_of(parameters.zero_point());
    return views::per_axis(views::packed(element_type("int64"), all, count, tensor.name), tensor.shape, axis,
                           tensor.name);
  }
  return first != 0 ? views::constant(static_cast<double>(first), tensor.count) : nullptr;
}

void apply_scales(const wire::QuantizationParameters& parameters, Tensor& tensor) {
  const auto& scales = flat::items(parameters.scale());
  const std::size_t zeros = flat::items(parameters.zero_point()).size();
  // tflite-micro's own example has biases that name the axis of their filter.
  const std::size_t axis = tensor.shape.size() == 1 ? 0 : static_cast<std::size_t>(parameters.quantized_dimension());
  if (zeros > 1 && zeros != scales.size()) {
    return make_unavailable(tensor, fmt::format("it has {} scales but {} zero points", scales.size(), zeros));
  }
  ViewPtr scale;
  if (scales.size() == 1) {
    scale = views::constant(scales[0], tensor.count);
    tensor.quantization =
        Value::Map{{"kind", "affine"}, {"scale", scales[0]}, {"zero_point", zero_point_at(parameters, 0)}};
  } else if (axis < tensor.shape.size() && tensor.shape[axis] == scales.size()) {
    const ViewPtr grid = views::packed(element_type("float32"), flat::bytes_of(&scales), scales.size(), tensor.name);
    scale = views::per_axis(grid, tensor.shape, axis, tensor.name);
    tensor.quantization = Value::Map{{"kind", "affine"}, {"axis", axis}};
  } else {
    return make_unavailable(tensor, fmt::format("it has {} scales for axis {} of the shape {}", scales.size(),
                                                parameters.quantized_dimension(), to_text(tensor.shape)));
  }
  tensor.values = views::affine(tensor.values, scale, zero_points(parameters, tensor, axis));
}

// Scales and zero points that are other tensors of the subgraph.
class BlockFactors {
 public:
  BlockFactors(const wire::SubGraph& subgraph, const Graph& graph, Model& model)
      : subgraph_(subgraph), graph_(graph), model_(model) {}

  void apply(const wire::BlockwiseQuantization& blockwise, Tensor& tensor) const {
    const std::int32_t size = blockwise.block_size();
    if (size <= 0 || tensor.shape.empty() || tensor.shape.back() % size != 0) {
      return make_unavailable(tensor, fmt::format("blocks of {} do not divide its last dimension", size));
    }
    const ViewPtr scale = spread(blockwise.scales(), tensor, size);
    const ViewPtr zero = spread(blockwise.zero_points(), tensor, size);
    if (!scale || (!zero && blockwise.zero_points() >= 0)) {
      return make_unavailable(tensor,
                              fmt::format("its {} are not a readable constant with a value for each block of {}",
                                          scale ? "zero points" : "scales", size));
    }
    tensor.values = views::affine(tensor.values, scale, zero);
    tensor.quantization = Value::Map{{"kind", "block"}, {"axis", tensor.shape.size() - 1}, {"block_size", size}};
  }

 private:
  ViewPtr spread(std::int32_t index, const Tensor& codes, std::uint64_t block) const {
    if (static_cast<std::size_t>(index) >= graph_.values.size() || !graph_.values[index].tensor) return nullptr;
    Tensor& factors = model_.tensors[*graph_.values[index].tensor];
    // Factors that name factors of their own could form a chain without end.
    const bool chained = has_details(subgraph_.tensors()->Get(index)->quantization());
    if (chained || !factors.values || factors.count != codes.count / block) return nullptr;
    factors.role = Role::Scale;
    Shape blocks(codes.shape.size(), 1);
    blocks.back() = block;
    return views::per_block(factors.values, codes.shape, blocks, codes.name);
  }

  const wire::SubGraph& subgraph_;
  const Graph& graph_;
  Model& model_;
};

void apply_details(File& file, const wire::QuantizationParameters& parameters, const BlockFactors& factors,
                   Tensor& tensor) {
  static constexpr std::string_view kKinds[2][4] = {{"", "custom", "blockwise", "multi-axis"},
                                                    {"", "custom", "MX", "blockwise"}};
  const auto tag = static_cast<std::size_t>(parameters.details_type());
  const std::string_view kind = tag < 4 ? kKinds[file.dialect() == Dialect::Circle ? 1 : 0][tag] : "an unknown kind of";
  if (kind == "blockwise" && parameters.details() != nullptr) {
    factors.apply(file.buffer().verified<wire::BlockwiseQuantization>(parameters.details()), tensor);
  } else {
    make_unavailable(tensor, fmt::format("it has {} quantization, and the layout of its scales is not known", kind));
  }
}

// A float tensor can keep the parameters that it had, or would get, as integers.
bool takes_scales(const Tensor& tensor) {
  const Family family = element_type(tensor.dtype).family;
  return family == Family::Signed || family == Family::Unsigned || tensor.dtype.starts_with("float8");
}

}  // namespace

void dequantize_constants(File& file, const wire::SubGraph& subgraph, const Graph& graph, Model& model) {
  const auto& stored = flat::items(subgraph.tensors());
  // Details go last, since their scales may have scales of their own.
  for (const bool detailed : {false, true}) {
    for (flatbuffers::uoffset_t index = 0; index < stored.size(); ++index) {
      const wire::QuantizationParameters* parameters = stored[index]->quantization();
      if (parameters == nullptr || !graph.values[index].tensor) continue;
      Tensor& tensor = model.tensors[*graph.values[index].tensor];
      if (!tensor.values || detailed != has_details(parameters)) continue;
      if (detailed) {
        apply_details(file, *parameters, BlockFactors(subgraph, graph, model), tensor);
      } else if (has_scales(*parameters) && takes_scales(tensor)) {
        apply_scales(*parameters, tensor);
      }
    }
  }
}

Value::Map quantization_details(const wire::Tensor& tensor) {
  const wire::QuantizationParameters* parameters = tensor.quantization();
  if (parameters == nullptr || !has_scales(*parameters)) return {};
  const auto& scales = *parameters->scale();
  if (scales.size() > 1) return {{"scales", scales.size()}, {"axis", parameters->quantized_dimension()}};
  return {{"scale", scales[0]}, {"zero_point", zero_point_at(*parameters, 0)}};
}

}  // namespace weighbridge::tflite
