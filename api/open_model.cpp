#include "api/open_model.h"

#include "analysis/distribution/distribution.h"
#include "analysis/statistics.h"
#include "analysis/task_graph.h"

namespace weighbridge {
namespace {

constexpr std::string_view kStatisticsKey = "statistics";

std::vector<Moments> measure_unknown(Job& job, const Model& model, const std::vector<std::optional<Moments>>& known) {
  std::vector<ViewPtr> views(model.tensors.size());
  for (std::size_t i = 0; i < views.size(); ++i) {
    if (known.empty() || !known[i]) views[i] = model.tensors[i].values;
  }
  std::vector<Moments> moments = measure_views(job, views);
  for (std::size_t i = 0; i < known.size(); ++i) moments[i] = known[i].value_or(moments[i]);
  return moments;
}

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

const std::vector<Moments>& OpenModel::statistics(Job& job) const {
  const std::lock_guard lock(statistics_mutex_);
  if (statistics_) return *statistics_;
  std::vector<Moments> moments = cache_ ? cache_->load_records<Moments>(kStatisticsKey) : std::vector<Moments>();
  if (moments.size() != model_.tensors.size()) {
    moments = measure_unknown(job, model_, known_);
    if (cache_) cache_->save_records(kStatisticsKey, moments);
  }
  known_ = decltype(known_)();
  return statistics_.emplace(std::move(moments));
}

std::vector<std::shared_ptr<const Distribution>> OpenModel::distributions(
    Job& job, const std::vector<std::size_t>& tensors) const {
  std::vector<std::shared_ptr<const Distribution>> found = distributions_.find(tensors);
  std::vector<std::size_t> missing;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (!found[i] && model_.tensors[tensors[i]].values) missing.push_back(i);
  }
  if (missing.empty()) return found;

  // A tensor's passes follow one another while it is in the cache. Idle threads join those of a large one.
  const std::vector<Moments>& moments = statistics(job);
  const DistributionSpec spec;
  run_in_parallel(job, missing.size(), [&](std::size_t k) {
    const std::size_t tensor = tensors[missing[k]];
    found[missing[k]] = std::make_shared<const Distribution>(
        distribution_of(job, model_.tensors[tensor].values, moments[tensor], spec));
  });

  DistributionCache::ByTensor computed;
  for (const std::size_t i : missing) {
    if (is_worth_keeping(model_, tensors[i])) computed.emplace(tensors[i], found[i]);
  }
  distributions_.add(computed);
  return found;
}

}  // namespace weighbridge
