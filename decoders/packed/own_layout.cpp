#include "decoders/packed/own_layout.h"

#include "decoders/json.h"
#include "decoders/packed/detectors.h"
#include "decoders/packed/pieces.h"
#include "kernels/code_types.h"

namespace weighbridge::packed {
namespace {

constexpr std::size_t kLongestLayout = 1 << 16;

class OwnLayout {
 public:
  OwnLayout(const std::string& name, const std::string& text) : name_(name) {
    if (text.size() > kLongestLayout) refuse("length");
    fields_ = parse_json(text, fmt::format("the layout of '{}'", name));
    if (fields_["version"].integer() != kOwnLayoutVersion) refuse("version");
    if (fields_["shape"].list() == nullptr) refuse("shape");
    for (const Value& size : *fields_["shape"].list()) shape_.push_back(natural(size, "shape"));
    count_ = element_count(shape_, name);
  }

  // `scales` and `zero_points` may be null.
  RealWeight unpack(const Tensor& codes, const Tensor* scales, const Tensor* zero_points) const {
    const ElementType& type = type_of("dtype");
    RealWeight weight{std::string(type.name), shape_, values_in(codes, type, count_), {}};
    if (has("scale_dtype") != (scales != nullptr)) refuse("scale_dtype");
    if (fields_["zero_points"].flag().value_or(false) != (zero_points != nullptr)) refuse("zero_points");
    if (has("fix_point")) {
      const auto fix_point = fields_["fix_point"].integer();
      if (!fix_point) refuse("fix_point");
      weight.dtype = "x" + weight.dtype;
      weight.values = views::fix_point(weight.values, *fix_point, name_);
      weight.quantization = {{"kind", "fixpoint"}, {"fix_point", *fix_point}};
    } else if (scales != nullptr) {
      if (count_ > 0) weight.values = scaled(weight.values, *scales, zero_points);
      weight.quantization = {{"kind", has("codebook") ? "codebook" : "affine"}};
      if (has("axis")) weight.quantization.emplace_back("axis", natural(fields_["axis"], "axis"));
      if (has("group")) weight.quantization.emplace_back("block_size", natural(fields_["group"], "group"));
    }
    return weight;
  }

 private:
  [[noreturn]] void refuse(std::string_view field) const {
    fail(Failure::Damaged, "the layout of '{}' in __metadata__ has a {} that is invalid or does not fit its tensors",
         name_, field);
  }
  bool has(std::string_view field) const { return !fields_[field].is_null(); }
  std::uint64_t natural(const Value& given, std::string_view field) const {
    const std::int64_t number = given.integer().value_or(-1);
    if (number < 0) refuse(field);
    return number;
  }
  const ElementType& type_of(std::string_view field) const {
    const std::string* name = fields_[field].text();
    const ElementType* type = name != nullptr ? find_code_type(*name) : nullptr;
    if (type == nullptr || type->family == Family::Block) refuse(field);
    return *type;
  }

  static ViewPtr values_in(const Tensor& stored, const ElementType& type, std::uint64_t count) {
    const Bytes bytes = raw_bytes(stored);
    require(bytes.size() == type.bytes_for(count), stored, "Weighbridge's packed tensors");
    return views::packed(type, bytes, count, stored.name);
  }

  ViewPtr looked_up(const ViewPtr& codes) const {
    const Value::List* levels = fields_["codebook"].list();
    if (levels == nullptr) refuse("codebook");
    std::vector<float> table;
    for (const Value& level : *levels) {
      const auto number = level.number();
      if (!number) refuse("codebook");
      table.push_back(static_cast<float>(*number));
    }
    return views::lookup(codes, Bytes(table.data(), table.size() * sizeof(float)), name_);
  }

  // With a group but no axis, the groups are cut from the flattened tensor.
  ViewPtr scaled(const ViewPtr& codes, const Tensor& scales, const Tensor* zero_points) const {
    const Shape shape = has("axis") ? shape_ : Shape{count_};
    const std::size_t axis = has("axis") ? natural(fields_["axis"], "axis") : 0;
    if (axis >= shape.size()) refuse("axis");
    Shape blocks = has("group") ? Shape(shape.size(), 1) : shape;
    if (has("group") || has("axis")) blocks[axis] = has("group") ? natural(fields_["group"], "group") : 1;
    if (blocks[axis] == 0) refuse("group");
    std::uint64_t cells = 1;
    for (std::size_t i = 0; i < shape.size(); ++i) cells *= divide_up(shape[i], blocks[i]);
    const auto spread = [&](const Tensor& stored, std::string_view type) {
      return views::per_block(values_in(stored, type_of(type), cells), shape, blocks, name_);
    };
    ViewPtr zero = zero_points != nullptr ? spread(*zero_points, "dtype") : nullptr;
    if (has("zero_point"))
      zero = views::constant(static_cast<double>(natural(fields_["zero_point"], "zero_point")), count_);
    return views::affine(has("codebook") ? looked_up(codes) : codes, spread(scales, "scale_dtype"), zero);
  }

  const std::string& name_;
  Value fields_;
  Shape shape_;
  std::uint64_t count_ = 0;
};

}  // namespace

void derive_own_layout(Checkpoint& checkpoint) {
  for (const auto& entry : checkpoint.metadata()) {
    const std::string* layout = entry.second.text();
    if (!entry.first.starts_with(kOwnLayoutPrefix) || layout == nullptr) continue;
    const std::string name = entry.first.substr(kOwnLayoutPrefix.size());
    const Tensor* codes = checkpoint.find(name + ".codes");
    const Tensor* scales = checkpoint.find(name + ".scales");
    const Tensor* zero_points = checkpoint.find(name + ".zero_points");
    checkpoint.derive(name, {codes, scales, zero_points},
                      [&] { return OwnLayout(name, *layout).unpack(*codes, scales, zero_points); });
  }
}

}  // namespace weighbridge::packed
