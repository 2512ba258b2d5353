#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "server/store/mapped_model.h"

namespace weighbridge {

// The local files that a server answers about without storing them.
class InPlaceModels {
 public:
  // Throws when one of them is no model.
  InPlaceModels(std::vector<std::string> paths, ReadOptions options);

  // Empty for another id. Throws Failure::NotFound when its files have changed.
  std::optional<MappedModel> find(std::string_view id);
  // As they are now: a file that changed is read again, and has a new id.
  std::vector<MappedModel> current();

 private:
  std::vector<std::string> paths_;
  ReadOptions options_;
  std::mutex mutex_;
  std::vector<MappedModel> models_;  // One for each path.
};

}  // namespace weighbridge
