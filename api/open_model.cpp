#include "api/open_model.h"

#include <cstring>

#include "analysis/statistics.h"

namespace weighbridge {
namespace {

constexpr std::string_view kStatisticsKey = "statistics";

// The cache belongs to one build, so the structs can be kept as they lie in memory.
void save_statistics(ResultCache* cache, const std::vector<Moments>& moments) {
  if (cache != nullptr) cache->save(kStatisticsKey, Bytes(moments.data(), moments.size() * sizeof(Moments)).text());
}

std::optional<std::vector<Moments>> load_statistics(ResultCache* cache, std::size_t tensors) {
  const auto bytes = cache != nullptr && tensors > 0 ? cache->load(kStatisticsKey) : std::nullopt;
  if (!bytes || bytes->size() != tensors * sizeof(Moments)) return std::nullopt;
  std::vector<Moments> moments(tensors);
  std::memcpy(moments.data(), bytes->data(), bytes->size());
  return moments;
}

}  // namespace

OpenModel::OpenModel(Model model, Identity identity, std::shared_ptr<ResultCache> cache,
                     std::optional<std::vector<Moments>> measured)
    : model_(std::move(model)),
      identity_(std::move(identity)),
      cache_(std::move(cache)),
      statistics_(std::move(measured)) {
  if (statistics_) save_statistics(cache_.get(), *statistics_);
}

const std::vector<Moments>& OpenModel::statistics(Job& job) const {
  const std::lock_guard lock(statistics_mutex_);
  if (!statistics_) statistics_ = load_statistics(cache_.get(), model_.tensors.size());
  if (!statistics_) {
    statistics_ = ModelMeasurement(model_).finish(job);
    save_statistics(cache_.get(), *statistics_);
  }
  return *statistics_;
}

}  // namespace weighbridge
