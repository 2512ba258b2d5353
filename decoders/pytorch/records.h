#pragma once

#include <optional>
#include <string>
#include <vector>

#include "decoders/name_map.h"
#include "decoders/parts.h"
#include "decoders/pytorch/storage.h"

namespace weighbridge::pytorch {

// The members of one of PyTorch's zips, by their names inside its one top folder.
class Records {
 public:
  // It borrows the names of `members`. `root` ends with a slash.
  Records(const std::vector<Part>& members, std::string_view root);

  const std::vector<std::string_view>& names() const { return names_; }  // In the archive's order.
  std::optional<Bytes> find(std::string_view name) const;
  // Those named `folder` + key + `extension`.
  Storages storages(std::string folder, std::string_view extension = {}) const;

 private:
  std::vector<std::string_view> names_;
  NameMap<Bytes> by_name_;
  mutable std::size_t guess_ = 0;
  std::uint64_t bytes_ = 0;
};

}  // namespace weighbridge::pytorch
