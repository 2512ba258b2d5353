#include "decoders/pytorch/rebuild.h"

#include <algorithm>

#include "decoders/error.h"
#include "decoders/pytorch/sparse.h"

namespace weighbridge::pytorch {
namespace {

using Kind = Object::Kind;

constexpr unsigned kDeepestWrapping = 8;
constexpr std::size_t kMostFlags = 8;
constexpr std::string_view kSubclass = "_rebuild_from_type";

Tensor placed(const Arguments& arguments, const Object* dtype, const Storages& storages) {
  return strided_tensor(std::string(arguments.name()), arguments.at(0), dtype,
                        {arguments.count(1), arguments.counts(2), arguments.counts(3)}, storages);
}

void scale_per_tensor(Tensor& tensor, const Arguments& scheme) {
  if (scheme.at(1).kind != Kind::Float) scheme.refuse("a scale");
  const auto scale = static_cast<float>(scheme.at(1).real());  // As PyTorch multiplies.
  const std::int64_t zero = scheme.integer(2);
  tensor.values = views::affine(tensor.values, views::constant(scale, tensor.count),
                                views::constant(static_cast<double>(zero), tensor.count));
  tensor.quantization = Value::Map{{"kind", "affine"}, {"scale", scale}, {"zero_point", zero}};
}

void mark_unavailable(Tensor& tensor, std::string reason) {
  tensor.values = nullptr;
  tensor.unavailable = std::move(reason);
}

}  // namespace

struct Rebuilder::Recipe {
  std::string_view function;
  Tensor (Rebuilder::*rebuild)(const Arguments&);
};

const Rebuilder::Recipe* Rebuilder::recipe_of(const Object& function) {
  static constexpr Recipe kRecipes[] = {
      {"_rebuild_tensor_v2", &Rebuilder::with_storage_type},
      {"_rebuild_tensor", &Rebuilder::with_storage_type},
      {"_rebuild_tensor_v3", &Rebuilder::with_own_type},
      {"_rebuild_parameter", &Rebuilder::wrapped},
      {"_rebuild_parameter_with_state", &Rebuilder::wrapped},
      {"_rebuild_device_tensor_from_cpu_tensor", &Rebuilder::wrapped},
      {"_rebuild_from_type", &Rebuilder::subclass},
      {"_rebuild_from_type_v2", &Rebuilder::subclass},
      {"_rebuild_qtensor", &Rebuilder::quantized},
      {"_rebuild_sparse_tensor", &Rebuilder::sparse},
      {"_rebuild_meta_tensor_no_storage", &Rebuilder::without_storage},
      {"_rebuild_device_tensor_from_numpy", &Rebuilder::from_numpy},
      {"_rebuild_xla_tensor", &Rebuilder::from_numpy},
  };
  const Recipe* recipe = std::ranges::find(kRecipes, function.torch_name(), &Recipe::function);
  return recipe == std::end(kRecipes) ? nullptr : recipe;
}

Rebuilder::Rebuilder(const Storages& storages) : storages_(storages), sparse_values_left_(storages.bytes) {}

bool Rebuilder::is_tensor(const Object& object) {
  if (object.kind != Kind::Call) return storage_id(object).has_value();
  // A subclass that is built some other way only holds tensors, as any object may.
  const auto& arguments = object.arguments->items;
  const bool is_subclass = object.callee->torch_name().starts_with(kSubclass) && !arguments.empty();
  return recipe_of(is_subclass ? *arguments.front() : *object.callee) != nullptr;
}

Tensor Rebuilder::tensor(const Object& object, const std::string& name) {
  if (const auto id = storage_id(object)) {
    const std::uint64_t elements = id->window != nullptr ? Arguments(*id->window, name).count(2) : id->elements;
    return strided_tensor(name, object, nullptr, {0, {elements}, {1}}, storages_);
  }
  const Recipe* recipe = object.kind == Kind::Call ? recipe_of(*object.callee) : nullptr;
  if (recipe == nullptr) return tensor_without_values(name, "unknown", {0}, 0, "it is built by code that is never run");
  return follow(*recipe, Arguments(*object.arguments, name));
}

Tensor Rebuilder::follow(const Recipe& recipe, const Arguments& arguments) {
  if (++depth_ > kDeepestWrapping) arguments.refuse("an end to the tensors that it wraps");
  Tensor rebuilt = (this->*recipe.rebuild)(arguments);
  --depth_;
  return rebuilt;
}

Tensor Rebuilder::inner(const Arguments& arguments, std::size_t index) {
  return tensor(arguments.at(index), std::string(arguments.name()));
}

Tensor Rebuilder::dense(const Arguments& arguments, const Object* dtype, std::size_t flags_at) {
  Tensor rebuilt = placed(arguments, dtype, storages_);
  if (arguments.size() <= flags_at || !rebuilt.values) return rebuilt;
  const Object& flags = arguments.at(flags_at);
  if (flags.entries.size() > 2 * kMostFlags) arguments.refuse("flags that PyTorch writes");
  if (const Object* negated = flags.find("neg"); negated != nullptr && negated->integer != 0) {
    rebuilt.values = views::affine(rebuilt.values, views::constant(-1, rebuilt.count));
  }
  return rebuilt;
}

Tensor Rebuilder::with_storage_type(const Arguments& arguments) { return dense(arguments, nullptr, 6); }

Tensor Rebuilder::with_own_type(const Arguments& arguments) { return dense(arguments, &arguments.at(6), 7); }

Tensor Rebuilder::wrapped(const Arguments& arguments) { return inner(arguments, 0); }

Tensor Rebuilder::subclass(const Arguments& arguments) {
  const Recipe* recipe = recipe_of(arguments.at(0));
  if (recipe == nullptr) return inner(arguments, 0);
  return follow(*recipe, arguments.nested(2));
}

Tensor Rebuilder::quantized(const Arguments& arguments) {
  Tensor codes = placed(arguments, nullptr, storages_);
  if (!codes.values) return codes;
  const Arguments scheme = arguments.nested(4);
  const std::string_view kind = scheme.at(0).torch_name();
  if (kind == "per_tensor_affine") {
    scale_per_tensor(codes, scheme);
  } else if (kind.starts_with("per_channel_affine")) {
    const Tensor scales = inner(scheme, 1);
    const Tensor zeros = inner(scheme, 2);
    const std::uint64_t axis = scheme.count(3);
    if (axis >= codes.shape.size()) arguments.refuse("a channel axis among its dimensions");
    if (!scales.values || !zeros.values) {
      mark_unavailable(codes, "its scales or zero points cannot be read");
      return codes;
    }
    codes.values = views::affine(codes.values, views::per_axis(scales.values, codes.shape, axis, codes.name),
                                 views::per_axis(zeros.values, codes.shape, axis, codes.name));
    codes.quantization = Value::Map{{"kind", "affine"}, {"axis", axis}};
  } else {
    mark_unavailable(codes, "its quantization scheme is not a known one");
  }
  return codes;
}

Tensor Rebuilder::sparse(const Arguments& arguments) {
  const Object& getter = arguments.at(0);
  if (getter.kind != Kind::Call) arguments.refuse("a sparse layout");
  const std::string_view layout = Arguments(*getter.arguments, arguments.name()).at(0).text;
  const Arguments data = arguments.nested(1);
  std::vector<Tensor> indices{inner(data, 0)};
  if (layout != "torch.sparse_coo") indices.push_back(inner(data, 1));
  const Tensor values = inner(data, indices.size());

  const std::uint64_t cost = values.count + indices.front().count;
  if (cost > sparse_values_left_) {
    fail(Failure::OverLimit, "with '{}', the sparse tensors list more entries than the file has bytes",
         arguments.name());
  }
  sparse_values_left_ -= cost;
  return sparse_tensor(std::string(arguments.name()), layout, data.counts(indices.size() + 1), indices, values);
}

Tensor Rebuilder::without_storage(const Arguments& arguments) {
  const Dtype* dtype = dtype_named(arguments.at(0));
  return tensor_without_values(std::string(arguments.name()), std::string(dtype != nullptr ? dtype->name : "unknown"),
                               arguments.counts(1), 0, "it was saved from the meta device, with a shape and no values");
}

Tensor Rebuilder::from_numpy(const Arguments& arguments) {
  return tensor_without_values(
      std::string(arguments.name()), "unknown", {0}, 0,
      "it was saved from a TPU or the like as a NumPy pickle; move it to the CPU before saving");
}

}  // namespace weighbridge::pytorch
