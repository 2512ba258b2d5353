#include "decoders/xmodel/weights.h"

#include <set>
#include <tuple>

#include "decoders/error.h"

namespace weighbridge::xmodel {
namespace {

// The one family of targets whose parameter blocks hold plain row-major codes. On the others the same offsets stay in
// bounds and give plausible, wrong numbers.
constexpr std::string_view kPlainTarget = "DPUCZDX8G";
constexpr std::size_t kMaxTargetName = 80;

constexpr std::pair<std::string_view, RoundMode> kRoundModes[] = {
    {"STD_ROUND", RoundMode::AwayFromZero}, {"DPU_ROUND", RoundMode::Up}, {"PY3_ROUND", RoundMode::ToEven}};

struct Partition {
  std::string target;
  std::unordered_map<std::string_view, Bytes> blocks;
};

struct Located {
  Bytes data;
  std::string why_not;
};

Value fix_point_quantization(std::int64_t fix_point) {
  return Value::Map{{"kind", "fixpoint"}, {"fix_point", fix_point}};
}

Shape shape_of(const Op& op) {
  Shape shape;
  for (const std::int32_t size : op.output.dimensions) {
    if (size < 0) fail(Failure::Damaged, "constant '{}' has the dimension {}; the file is damaged", op.name, size);
    shape.push_back(static_cast<std::uint64_t>(size));
  }
  return shape;
}

// XIR defines the bit order of nibbles and of whole words only.
const ElementType* stored_type(const OutputTensor& tensor) {
  if (tensor.bits < 4 || !std::has_single_bit(static_cast<std::uint32_t>(tensor.bits))) return nullptr;
  return find_element_type(tensor.dtype().substr(tensor.is_fix_point() ? 1 : 0));
}

class ConstantReader {
 public:
  explicit ConstantReader(const File& file) : file_(file) {
    for (const Subgraph& child : file.root.children) {
      const Value target = child.attributes["dpu_name"];
      partitions_.push_back({target.text() ? target.text()->substr(0, kMaxTargetName) : "",
                             attribute_byte_map(child.attributes.raw("reg_id_to_parameter_value"))});
    }
  }

  Tensor read(const Op& op) const {
    const std::string name(op.name);
    const Shape shape = shape_of(op);
    const auto bits = static_cast<std::uint64_t>(std::max(op.output.bits, 0));
    const std::uint64_t size = divide_up(checked_product(element_count(shape, name), bits, name), 8);
    const ElementType* type = stored_type(op.output);
    const bool scaled = op.output.is_fix_point();
    const std::optional<std::int64_t> fix_point = op.output.attributes["fix_point"].integer();

    Located found;
    if (!type) {
      found.why_not = fmt::format("XIR defines no layout for data type {} of {} bits", op.output.family, bits);
    } else if (scaled && !fix_point) {
      found.why_not = "it has a fix-point type but no fix_point";
    } else {
      found = locate(op, size);
    }
    Tensor tensor = found.why_not.empty() ? stored_tensor(name, *type, shape, found.data)
                                          : tensor_without_values(name, "", shape, size, found.why_not);
    tensor.dtype = op.output.dtype();
    if (scaled && fix_point) tensor.quantization = fix_point_quantization(*fix_point);
    if (scaled && tensor.values) tensor.values = views::fix_point(tensor.values, *fix_point, name);
    if (scaled) tensor.role = Role::Weight;
    return tensor;
  }

 private:
  Located locate(const Op& op, std::uint64_t size) const {
    const Bytes data = attribute_bytes(op.attributes.raw("data"));
    if (data.size() == size) return {data};
    if (data.empty()) return locate_in_block(op, size);
    fail(Failure::Damaged, "constant '{}' needs {} bytes for its shape and type, but holds {}", op.name, size,
         data.size());
  }

  Located locate_in_block(const Op& op, std::uint64_t size) const {
    const std::size_t* holder = file_.partition_of.find(op.name);
    if (holder == nullptr || partitions_[*holder].target.empty()) {
      return {{}, "its data is empty, and no DPU subgraph that could hold it lists it"};
    }
    const Partition& partition = partitions_[*holder];
    if (!partition.target.starts_with(kPlainTarget)) {
      return {{},
              fmt::format("its only copy is in the parameter block of {}, whose layout is not known; use the quantized "
                          "model that it was compiled from",
                          partition.target)};
    }
    const auto region = op.output.attributes["reg_id"].integer();
    const auto address = op.output.attributes["ddr_addr"].integer();
    if (!region || !address || *address < 0) return {{}, "its data is empty, and it has no place in a parameter block"};
    const auto block = partition.blocks.find(fmt::format("REG_{}", *region));
    if (block == partition.blocks.end() || block->second.empty()) {
      return {{}, fmt::format("its data is empty, and its subgraph has no parameter block REG_{}", *region)};
    }
    const std::string what = fmt::format("constant '{}' in parameter block REG_{}", op.name, *region);
    return {block->second.slice(static_cast<std::uint64_t>(*address), size, what)};
  }

  const File& file_;
  std::vector<Partition> partitions_;
};

// fix_point, bit_width, if_signed and round_mode.
using Rounding = std::tuple<std::int64_t, std::int64_t, bool, RoundMode>;

Rounding rounding_of(const Op& op) {
  const auto fix_point = op.attributes["fix_point"].integer();
  const auto bits = op.attributes["bit_width"].integer();
  const auto is_signed = op.attributes["if_signed"].flag();
  const std::string mode = to_text(op.attributes["round_mode"]);
  if (!fix_point || !bits || !is_signed) fail(Failure::Damaged, "it lacks fix_point, bit_width or if_signed");
  for (const auto& [name, known] : kRoundModes) {
    if (name == mode) return {*fix_point, *bits, *is_signed, known};
  }
  fail(Failure::Damaged, "its round_mode '{}' is none that XIR knows", mode);
}

void derive(std::size_t source, const Rounding& rounding, Model& model) {
  const auto& [fix_point, bits, is_signed, mode] = rounding;
  const Tensor& floats = model.tensors[source];
  ViewPtr values = views::fixed(floats.values, fix_point, bits, is_signed, mode, floats.name);
  model.add_derived(floats.name, fmt::format("{}{}", is_signed ? "xint" : "xuint", bits), floats.shape,
                    std::move(values), fix_point_quantization(fix_point), {source});
}

}  // namespace

void read_weights(const File& file, Model& model) {
  const ConstantReader constants(file);
  NameMap<std::size_t> floats;
  model.tensors.reserve(file.ops.size());
  for (const Op& op : file.ops) {
    if (!op.is_constant()) continue;
    const Tensor& tensor = model.tensors.emplace_back(constants.read(op));
    if (tensor.values && !op.output.is_fix_point()) floats.add(op.name, model.tensors.size() - 1);
  }
  std::set<std::pair<std::size_t, Rounding>> done;
  for (const Op& op : file.ops) {
    if (op.type != "fix" && op.type != "float2fix") continue;
    if (op.arguments.size() != 1 || op.arguments[0].producers.size() != 1) continue;
    const std::size_t* source = floats.find(op.arguments[0].producers[0]);
    if (source == nullptr) continue;
    try {
      const Rounding rounding = rounding_of(op);
      if (done.emplace(*source, rounding).second) derive(*source, rounding, model);
    } catch (const Error& error) {
      model.missing.push_back(fmt::format("the values that op '{}' rounds to: {}", op.name, error.what()));
    }
  }
}

}  // namespace weighbridge::xmodel
