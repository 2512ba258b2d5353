#include "server/store/in_place_models.h"

#include "server/system/log.h"

namespace weighbridge {

InPlaceModels::InPlaceModels(std::vector<std::string> paths, ReadOptions options)
    : paths_(std::move(paths)), options_(std::move(options)) {
  for (const std::string& path : paths_) models_.push_back(open_local_model(path, options_, true));
}

std::optional<MappedModel> InPlaceModels::find(std::string_view id) {
  const std::lock_guard lock(mutex_);
  for (const MappedModel& model : models_) {
    if (model.open->identity().id != id) continue;
    if (model.backing->is_sound()) return model;
    fail(Failure::NotFound, "{} is served in place and has changed or gone: GET /v1/models gives its new id",
         model.open->identity().name);
  }
  return std::nullopt;
}

std::vector<MappedModel> InPlaceModels::current() {
  std::unique_lock lock(mutex_);
  const std::vector<MappedModel> known = models_;
  lock.unlock();  // Reading one again may take a while.
  std::vector<MappedModel> models;
  for (std::size_t i = 0; i < known.size(); ++i) {
    try {
      models.push_back(known[i].backing->is_sound() ? known[i] : open_local_model(paths_[i], options_, true));
      const std::lock_guard again(mutex_);
      models_[i] = models.back();
    } catch (const Error& error) {
      log_event(LogLevel::Warning, "file served in place is unreadable", error.what());
    }
  }
  return models;
}

}  // namespace weighbridge
