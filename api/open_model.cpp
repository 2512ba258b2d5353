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

using Distributions = std::vector<std::shared_ptr<const Distribution>>;

constexpr std::string_view kDistributionsKey = "distributions";

// A default distribution as the cache holds it.
struct DistributionRecord {
  std::uint64_t tensor;
  Distribution::Numbers numbers;
  std::array<std::uint64_t, 256> counts;
  std::array<Exact, 7> quantiles;
  std::uint64_t quantile_count;
};

// Among very many tensors, a small one's distribution is larger than the tensor, and quicker to compute than to load.
bool is_worth_keeping(const Model& model, std::size_t tensor) {
  return model.tensors.size() <= 10'000 || model.tensors[tensor].count >= 4096;
}

std::string records_of(const Distributions& distributions) {
  std::string bytes;
  for (std::size_t tensor = 0; tensor < distributions.size(); ++tensor) {
    const Distribution* kept = distributions[tensor].get();
    if (kept == nullptr) continue;
    DistributionRecord record{.tensor = tensor, .numbers = kept->numbers, .quantile_count = kept->quantiles.size()};
    std::copy(kept->counts.begin(), kept->counts.end(), record.counts.begin());
    std::copy(kept->quantiles.begin(), kept->quantiles.end(), record.quantiles.begin());
    bytes += Bytes(&record, sizeof record).text();
  }
  return bytes;
}

Distributions load_distributions(ResultCache* cache, std::size_t tensors) {
  Distributions distributions(tensors);
  const std::string bytes = cache != nullptr ? cache->load(kDistributionsKey).value_or("") : "";
  for (std::size_t at = 0; at + sizeof(DistributionRecord) <= bytes.size(); at += sizeof(DistributionRecord)) {
    const auto record = Bytes(bytes).read<DistributionRecord>(at, "a cached distribution", std::endian::native);
    distributions.at(record.tensor) = std::make_shared<const Distribution>(
        Distribution{record.numbers,
                     {record.counts.begin(), record.counts.end()},
                     {record.quantiles.begin(), record.quantiles.begin() + record.quantile_count}});
  }
  return distributions;
}

}  // namespace

OpenModel::OpenModel(Model model, Identity identity, std::shared_ptr<ResultCache> cache,
                     std::vector<std::optional<Moments>> known)
    : model_(std::move(model)), identity_(std::move(identity)), cache_(std::move(cache)), known_(std::move(known)) {}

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

Distributions OpenModel::distributions(Job& job, const std::vector<std::size_t>& tensors) const {
  Distributions found(tensors.size());
  if (tensors.empty()) return found;
  std::vector<std::size_t> missing;
  std::unique_lock lock(distributions_mutex_);
  if (distributions_.empty()) distributions_ = load_distributions(cache_.get(), model_.tensors.size());
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    found[i] = distributions_[tensors[i]];
    if (!found[i] && model_.tensors[tensors[i]].values) missing.push_back(i);
  }
  lock.unlock();
  if (missing.empty()) return found;

  // A tensor's passes follow one another while it is in the cache. Idle threads join those of a large one.
  const std::vector<Moments>& moments = statistics(job);
  const DistributionSpec spec;
  run_in_parallel(job, missing.size(), [&](std::size_t k) {
    const std::size_t tensor = tensors[missing[k]];
    found[missing[k]] = std::make_shared<const Distribution>(
        distribution_of(job, model_.tensors[tensor].values, moments[tensor], spec));
  });

  std::erase_if(missing, [&](std::size_t i) { return !is_worth_keeping(model_, tensors[i]); });
  lock.lock();
  for (const std::size_t i : missing) distributions_[tensors[i]] = found[i];
  if (cache_ && !missing.empty()) cache_->save(kDistributionsKey, records_of(distributions_));
  return found;
}

}  // namespace weighbridge
