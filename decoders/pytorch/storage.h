#pragma once

#include <functional>
#include <optional>
#include <string>

#include "decoders/pytorch/pickle.h"
#include "decoders/tensor.h"

namespace weighbridge::pytorch {

struct Dtype {
  std::string_view torch_name;     // torch.<name>
  std::string_view storage_class;  // Empty for the newer types, which have untyped storage.
  std::string_view name;
  unsigned element_bytes;
  std::int64_t export_code = 0;     // What torch.export calls it; 0 where it has no name for it.
  unsigned values_per_element = 1;  // Where the shape counts bytes that each hold several values.
};
// Null for a global that is no type or storage class that we know.
const Dtype* dtype_named(const Object& global);
const Dtype* exported_dtype(std::int64_t code);

// A persistent id: ('storage', class, key, device, elements), and in the oldest files a window on that storage.
struct StorageId {
  const Object* storage_class;
  std::string key;  // A package numbers its storages; a checkpoint names them.
  std::uint64_t elements;
  const Object* window;
};
std::optional<StorageId> storage_id(const Object& object);

struct Storages {
  std::function<std::optional<Bytes>(std::string_view key)> find;
  std::endian order = std::endian::little;
  std::uint64_t bytes = 0;  // Of them all.
};

// The arguments of a call that rebuilds the tensor `name`. Each accessor throws Failure::Damaged for what it cannot
// give.
class Arguments {
 public:
  Arguments(const Object& sequence, std::string_view name) : items_(sequence.items), name_(name) {}

  std::size_t size() const { return items_.size(); }
  const Object& at(std::size_t index) const;
  Arguments nested(std::size_t index) const { return {at(index), name_}; }
  std::int64_t integer(std::size_t index) const;
  std::uint64_t count(std::size_t index) const;
  Shape counts(std::size_t index) const;  // From a tuple or a torch.Size.
  std::string_view name() const { return name_; }
  [[noreturn]] void refuse(std::string_view expected) const;

 private:
  Object::List items_;
  std::string_view name_;
};

// A tensor's place in its storage, counted in elements.
struct Layout {
  std::uint64_t offset;
  Shape shape;
  Shape strides;
};

Tensor tensor_in(Bytes storage, std::endian order, std::string name, const Dtype& dtype, Layout layout);

// The same for a pickle's persistent id. `dtype` is a global, or null for the type of the storage.
Tensor strided_tensor(std::string name, const Object& storage, const Object* dtype, Layout layout,
                      const Storages& storages);

}  // namespace weighbridge::pytorch
