#include "decoders/parts.h"

#include <filesystem>

#include "decoders/error.h"

namespace weighbridge {

Parts::Parts(std::vector<Part> parts, Finder finder) : parts_(std::move(parts)), finder_(std::move(finder)) {
  std::sort(parts_.begin(), parts_.end(), [](const Part& a, const Part& b) { return a.name < b.name; });
  const auto twin =
      std::adjacent_find(parts_.begin(), parts_.end(), [](const Part& a, const Part& b) { return a.name == b.name; });
  if (twin != parts_.end()) fail(Failure::BadRequest, "two files are named {}: each needs its own name", twin->name);
}

const Part* Parts::find(std::string_view name) const {
  const auto found = std::lower_bound(parts_.begin(), parts_.end(), name,
                                      [](const Part& part, std::string_view key) { return part.name < key; });
  if (found != parts_.end() && found->name == name) return &*found;
  return finder_ ? finder_(name) : nullptr;
}

const Part* Parts::resolve(const Part& from, std::string_view reference) const {
  std::string relative(reference);
  std::replace(relative.begin(), relative.end(), '\\', '/');
  if (relative.starts_with('/')) return nullptr;
  const std::string name = (std::filesystem::path(from.name).parent_path() / relative).lexically_normal();
  return name.starts_with("../") ? nullptr : find(name);
}

}  // namespace weighbridge
