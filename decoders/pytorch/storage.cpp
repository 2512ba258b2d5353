#include "decoders/pytorch/storage.h"

#include <algorithm>

#include "decoders/error.h"

namespace weighbridge::pytorch {
namespace {

using Kind = Object::Kind;

constexpr std::size_t kLongestKey = 256;

constexpr Dtype kDtypes[] = {
    {"float32", "FloatStorage", "float32", 4, 7},
    {"bfloat16", "BFloat16Storage", "bfloat16", 2, 13},
    {"float16", "HalfStorage", "float16", 2, 6},
    {"float64", "DoubleStorage", "float64", 8, 8},
    {"int64", "LongStorage", "int64", 8, 5},
    {"int32", "IntStorage", "int32", 4, 4},
    {"int16", "ShortStorage", "int16", 2, 3},
    {"int8", "CharStorage", "int8", 1, 2},
    {"uint8", "ByteStorage", "uint8", 1, 1},
    {"uint8", "UntypedStorage", "uint8", 1},
    {"bool", "BoolStorage", "bool", 1, 12},
    {"qint8", "QInt8Storage", "int8", 1},
    {"quint8", "QUInt8Storage", "uint8", 1},
    {"qint32", "QInt32Storage", "int32", 4},
    {"quint4x2", "QUInt4x2Storage", "uint4", 1},
    {"quint2x4", "QUInt2x4Storage", "uint2", 1},
    {"complex32", "", "complex32", 4, 9},
    {"complex64", "ComplexFloatStorage", "complex64", 8, 10},
    {"complex128", "ComplexDoubleStorage", "complex128", 16, 11},
    {"uint16", "", "uint16", 2, 28},
    {"uint32", "", "uint32", 4, 34},
    {"uint64", "", "uint64", 8, 35},
    {"float8_e4m3fn", "", "float8_e4m3fn", 1, 29},
    {"float8_e4m3fnuz", "", "float8_e4m3fnuz", 1, 31},
    {"float8_e5m2", "", "float8_e5m2", 1, 30},
    {"float8_e5m2fnuz", "", "float8_e5m2fnuz", 1, 32},
    {"float8_e8m0fnu", "", "float8_e8m0", 1, 33},
    {"float4_e2m1fn_x2", "", "float4_e2m1", 1, 0, 2},
};

// What the id promises of `stored`.
Bytes bytes_of(const StorageId& id, const Dtype& dtype, Bytes stored, std::string_view name) {
  const auto part = [&](Bytes whole, std::uint64_t first, std::uint64_t elements) {
    const std::uint64_t offset = checked_product(first, dtype.element_bytes, name);
    const std::uint64_t length = checked_product(elements, dtype.element_bytes, name);
    if (!whole.holds(offset, length)) {
      fail(Failure::Damaged, "the storage of tensor '{}' is cut short: {} bytes expected and {} found", name,
           offset + length, whole.size());
    }
    return whole.slice(offset, length, name);
  };
  const Bytes whole = part(stored, 0, id.elements);
  if (id.window == nullptr) return whole;
  const Arguments window(*id.window, name);
  return part(whole, window.count(1), window.count(2));
}

// Counts in values what the layout counts in elements of several values.
void split_elements(Layout& layout, unsigned values_per_element, std::string_view name) {
  layout.offset = checked_product(layout.offset, values_per_element, name);
  for (std::uint64_t& stride : layout.strides) stride = checked_product(stride, values_per_element, name);
  layout.shape.push_back(values_per_element);
  layout.strides.push_back(1);
}

bool is_contiguous(const Layout& layout) {
  std::uint64_t expected = 1;
  for (std::size_t axis = layout.shape.size(); axis-- > 0; expected *= layout.shape[axis]) {
    if (layout.shape[axis] != 1 && layout.strides[axis] != expected) return false;
  }
  return true;
}

Tensor view_of(std::string name, const ElementType& type, const Layout& layout, Bytes bytes, std::endian order) {
  const std::uint64_t count = element_count(layout.shape, name);
  const std::uint64_t stored = bytes.size() / type.block_bytes * type.block_values;
  if (count == 0) return stored_tensor(std::move(name), type, layout.shape, {});
  if (is_contiguous(layout) && layout.offset % type.block_values == 0 && layout.offset <= stored) {
    return stored_tensor(std::move(name), type, layout.shape, bytes.from(type.bytes_for(layout.offset), {}), order);
  }
  Tensor tensor = stored_tensor(std::move(name), type, {stored}, bytes, order);
  tensor.values = views::strided(tensor.values, layout.offset, layout.shape,
                                 {layout.strides.begin(), layout.strides.end()}, tensor.name);
  tensor.shape = layout.shape;
  tensor.count = count;
  tensor.bytes = std::min(type.bytes_for(count), bytes.size());
  return tensor;
}

}  // namespace

const Dtype* dtype_named(const Object& global) {
  const std::string_view name = global.torch_name();
  const Dtype* dtype = std::ranges::find_if(
      kDtypes, [&](const Dtype& row) { return row.storage_class == name || row.torch_name == name; });
  return name.empty() || dtype == std::end(kDtypes) ? nullptr : dtype;
}

const Dtype* exported_dtype(std::int64_t code) {
  const Dtype* dtype = std::ranges::find(kDtypes, code, &Dtype::export_code);
  return code == 0 || dtype == std::end(kDtypes) ? nullptr : dtype;
}

std::optional<StorageId> storage_id(const Object& object) {
  if (object.kind != Kind::Persistent) return std::nullopt;
  const auto& id = object.arguments->items;
  if (id.size() < 5 || id[0]->text != "storage") return std::nullopt;
  if (id[2]->text.size() > kLongestKey) fail(Failure::Damaged, "a storage's key is over {} bytes long", kLongestKey);
  const bool has_window = id.size() > 5 && id[5]->kind == Kind::Sequence;
  std::string key = id[2]->kind == Kind::Integer ? std::to_string(id[2]->integer) : std::string(id[2]->text);
  const std::uint64_t elements = Arguments(*object.arguments, key).count(4);
  return StorageId{id[1], std::move(key), elements, has_window ? id[5] : nullptr};
}

void Arguments::refuse(std::string_view expected) const {
  fail(Failure::Damaged, "the checkpoint describes tensor '{}' without {}; save it again", name_, expected);
}

const Object& Arguments::at(std::size_t index) const {
  if (index >= items_.size()) refuse("all of its arguments");
  return *items_[index];
}

std::int64_t Arguments::integer(std::size_t index) const {
  if (at(index).kind != Kind::Integer) refuse("a 64-bit integer where one belongs");
  return at(index).integer;
}

std::uint64_t Arguments::count(std::size_t index) const {
  if (integer(index) < 0) refuse("sizes, strides and offsets of 0 or more");
  return integer(index);
}

Shape Arguments::counts(std::size_t index) const {
  const Object& given = at(index);
  const Object& tuple = given.kind == Kind::Call ? Arguments(*given.arguments, name_).at(0) : given;
  if (tuple.kind != Kind::Sequence || tuple.items.size() > kMaxRank) refuse("a shape of at most 64 dimensions");
  const Arguments numbers(tuple, name_);
  Shape shape(numbers.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) shape[axis] = numbers.count(axis);
  return shape;
}

Tensor tensor_in(Bytes storage, std::endian order, std::string name, const Dtype& dtype, Layout layout) {
  if (layout.strides.size() != layout.shape.size()) {
    fail(Failure::Damaged, "the checkpoint describes tensor '{}' without a stride for each dimension", name);
  }
  const ElementType* type = find_element_type(dtype.name);
  if (type == nullptr) {
    const std::uint64_t bytes = checked_product(element_count(layout.shape, name), dtype.element_bytes, name);
    return tensor_without_values(std::move(name), std::string(dtype.name), layout.shape,
                                 std::min(bytes, storage.size()), "complex numbers have no real statistics");
  }
  if (dtype.values_per_element == 1) return view_of(std::move(name), *type, layout, storage, order);

  Shape shape = layout.shape.empty() ? Shape{1} : layout.shape;
  shape.back() = checked_product(shape.back(), dtype.values_per_element, name);
  split_elements(layout, dtype.values_per_element, name);
  Tensor tensor = view_of(std::move(name), *type, layout, storage, order);
  tensor.shape = std::move(shape);
  return tensor;
}

Tensor strided_tensor(std::string name, const Object& storage, const Object* dtype, Layout layout,
                      const Storages& storages) {
  const auto id = storage_id(storage);
  if (!id) fail(Failure::Damaged, "the checkpoint describes tensor '{}' without a storage", name);
  const Dtype* storage_type = dtype_named(*id->storage_class);
  const Dtype* type = dtype != nullptr ? dtype_named(*dtype) : storage_type;
  const auto unavailable = [&](std::string_view type_name, std::string reason) {
    return tensor_without_values(std::move(name), std::string(type_name), layout.shape, 0, std::move(reason));
  };
  if (type == nullptr || storage_type == nullptr) {
    return unavailable((dtype != nullptr ? dtype : id->storage_class)->text.substr(0, 64),
                       "its type is not one that Weighbridge knows");
  }
  const auto stored = storages.find(id->key);
  if (!stored) return unavailable(type->name, fmt::format("its storage '{}' is not in the file", id->key));
  const Bytes bytes = bytes_of(*id, *storage_type, *stored, name);
  return tensor_in(bytes, storages.order, std::move(name), *type, std::move(layout));
}

}  // namespace weighbridge::pytorch
