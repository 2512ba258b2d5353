#include "decoders/nvneural/weights.h"

#include <algorithm>

#include "decoders/error.h"
#include "decoders/numpy/npy.h"
#include "decoders/strings.h"

namespace weighbridge::nvneural {
namespace {

constexpr std::size_t kExtensionBytes = 4;

std::string extension_of(std::string_view name) {
  if (name.size() <= kExtensionBytes) return {};
  return lower_case(name.substr(name.size() - kExtensionBytes));
}

std::vector<const Part*> candidates(const DecodeContext& context, const std::vector<Item>& items) {
  std::vector<const Part*> parts;
  for (const Part& part : context.parts.all()) {
    if (&part != &context.main) parts.push_back(&part);
  }
  if (!parts.empty()) return parts;
  for (const Item& item : items) {
    if (item.layer->type != "convolution") continue;
    for (const std::string_view weight : {"kernel", "bias"}) {
      const Part* part = context.parts.resolve(context.main, fmt::format("{}_{}.npy", item.name, weight));
      if (!part) part = context.parts.resolve(context.main, fmt::format("{}_{}.bin", item.name, weight));
      if (part) parts.push_back(part);
    }
  }
  return parts;
}

Tensor bare_floats(std::string name, const Part& part) {
  if (part.bytes.size() % sizeof(float) != 0) {
    fail(Failure::Damaged, "{} has {} bytes, which is no whole number of float32 values", part.name, part.bytes.size());
  }
  return stored_tensor(std::move(name), element_type("float32"), {part.bytes.size() / sizeof(float)}, part.bytes);
}

}  // namespace

std::string_view base_name(std::string_view path) { return path.substr(path.find_last_of("/\\") + 1); }

std::vector<Tensor> read_weights(const DecodeContext& context, const std::vector<Item>& items) {
  struct Files {
    const Part* npy = nullptr;
    const Part* bin = nullptr;
  };
  std::map<std::string_view, Files> by_stem;
  for (const Part* part : candidates(context, items)) {
    const std::string_view name = base_name(part->name);
    const std::string extension = extension_of(name);
    if ((extension != ".npy" && extension != ".bin") || name.starts_with("._")) continue;  // macOS adds "._" files.
    Files& files = by_stem[name.substr(0, name.size() - kExtensionBytes)];
    const Part*& slot = extension == ".npy" ? files.npy : files.bin;
    if (slot && slot != part) {
      fail(Failure::Damaged, "{} and {} are the same weight; give the model only one set of weights", slot->name,
           part->name);
    }
    slot = part;
  }
  std::vector<Tensor> tensors;
  for (const auto& [stem, files] : by_stem) {
    tensors.push_back(files.npy ? npy_tensor(std::string(stem), files.npy->bytes)
                                : bare_floats(std::string(stem), *files.bin));
  }
  return tensors;
}

}  // namespace weighbridge::nvneural
