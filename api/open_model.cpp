#include "api/open_model.h"

#include <numeric>

#include "analysis/distribution/distribution.h"
#include "analysis/statistics.h"
#include "analysis/task_graph.h"

namespace weighbridge {
namespace {

constexpr std::string_view kStatisticsKey = "statistics";

// Among very many tensors, a small one's distribution is larger than the tensor, and quicker to compute than to load.
bool is_worth_keeping(const Model& model, std::size_t tensor) {
  return model.tensors.size() <= 10'000 || model.tensors[tensor].count >= 4096;
}

}  // namespace

OpenModel::OpenModel(Model model, Identity identity, std::shared_ptr<ResultCache> cache,
                     std::vector<std::optional<Moments>> known)
    : model_(std::move(model)),
      identity_(std::move(identity)),
      cache_(std::move(cache)),
      known_(std::move(known)),
      distributions_(cache_) {}

void OpenModel::load_statistics() const {
  if (statistics_ || !cache_) return;
  std::vector<Moments> moments = cache_->load_records<Moments>(kStatisticsKey);
  if (moments.size() == model_.tensors.size()) statistics_ = std::move(moments);
}

std::optional<Moments> OpenModel::known_statistics(std::size_t tensor) const {
  return statistics_ ? (*statistics_)[tensor] : known_.empty() ? std::nullopt : known_[tensor];
}

void OpenModel::keep_statistics(std::size_t tensor, const Moments& moments) const {
  if (statistics_) return;
  known_.resize(model_.tensors.size());
  known_[tensor] = moments;
}

std::vector<Moments> OpenModel::measure_unknown(Job& job, const std::vector<std::size_t>& tensors) const {
  std::vector<ViewPtr> views;
  views.reserve(tensors.size());
  for (const std::size_t tensor : tensors)
    views.push_back(known_statistics(tensor) ? nullptr : model_.tensors[tensor].values);
  std::vector<Moments> moments = measure_views(job, views);
  for (std::size_t i = 0; i < tensors.size(); ++i) moments[i] = known_statistics(tensors[i]).value_or(moments[i]);
  return moments;
}

const std::vector<Moments>& OpenModel::statistics(Job& job) const {
  const std::lock_guard lock(statistics_mutex_);
  load_statistics();
  if (!statistics_) {
    std::vector<std::size_t> all(model_.tensors.size());
    std::iota(all.begin(), all.end(), 0);
    statistics_ = measure_unknown(job, all);
    if (cache_) cache_->save_records(kStatisticsKey, *statistics_);
  }
  known_ = decltype(known_)();
  return *statistics_;
}

std::vector<Moments> OpenModel::statistics_of(Job& job, const std::vector<std::size_t>& tensors) const {
  const std::lock_guard lock(statistics_mutex_);
  load_statistics();
  std::vector<Moments> moments = measure_unknown(job, tensors);
  for (std::size_t i = 0; i < tensors.size(); ++i) keep_statistics(tensors[i], moments[i]);
  return moments;
}

Distributions OpenModel::distributions(Job& job, const std::vector<std::size_t>& tensors) const {
  Distributions found = distributions_.find(tensors);
  std::vector<std::size_t> missing;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (!found[i] && model_.tensors[tensors[i]].values) missing.push_back(i);
  }
  if (missing.empty()) return found;

  std::vector<std::optional<Moments>> moments;
  moments.reserve(missing.size());
  std::unique_lock lock(statistics_mutex_);
  load_statistics();
  for (const std::size_t i : missing) moments.push_back(known_statistics(tensors[i]));
  lock.unlock();

  // A tensor's passes follow one another while it is in the cache. Idle threads join those of a large one.
  const DistributionSpec spec;
  run_in_parallel(job, missing.size(), [&](std::size_t k) {
    const ViewPtr& values = model_.tensors[tensors[missing[k]]].values;
    if (!moments[k]) moments[k] = measure_views(job, std::span(&values, 1)).front();
    found[missing[k]] = std::make_shared<const Distribution>(distribution_of(job, values, *moments[k], spec));
  });

  lock.lock();
  for (std::size_t k = 0; k < missing.size(); ++k) keep_statistics(tensors[missing[k]], *moments[k]);
  lock.unlock();

  DistributionCache::ByTensor computed;
  for (const std::size_t i : missing) {
    if (is_worth_keeping(model_, tensors[i])) computed.emplace(tensors[i], found[i]);
  }
  distributions_.add(computed);
  return found;
}

}  // namespace weighbridge
