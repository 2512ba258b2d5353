#include "api/distribution_cache.h"

#include <array>
#include <set>

#include <fmt/core.h>

#include "analysis/distribution/distribution.h"

namespace weighbridge {
namespace {

constexpr std::size_t kGroupTensors = 128;

struct Record {
  std::uint64_t tensor;
  Distribution::Numbers numbers;
  std::array<std::uint64_t, 256> counts;
  std::array<Exact, 7> quantiles;
  std::uint64_t quantile_count;
};

Record record_of(std::size_t tensor, const Distribution& distribution) {
  Record record{.tensor = tensor, .numbers = distribution.numbers, .quantile_count = distribution.quantiles.size()};
  std::ranges::copy(distribution.counts, record.counts.begin());
  std::ranges::copy(distribution.quantiles, record.quantiles.begin());
  return record;
}

Distribution restored(const Record& record) {
  return {record.numbers,
          {record.counts.begin(), record.counts.end()},
          {record.quantiles.begin(), record.quantiles.begin() + record.quantile_count}};
}

std::string key_of(std::size_t group) { return fmt::format("distributions-{}", group); }

}  // namespace

std::vector<std::shared_ptr<const Distribution>> DistributionCache::find(const std::vector<std::size_t>& tensors) {
  std::vector<std::shared_ptr<const Distribution>> found;
  std::set<std::size_t> loaded;
  const std::lock_guard lock(mutex_);
  for (const std::size_t tensor : tensors) {
    // At every miss, since another replica may have added to the group.
    const std::size_t group = tensor / kGroupTensors;
    if (stored_ && !kept_.contains(tensor) && loaded.insert(group).second) load(group);
    const auto entry = kept_.find(tensor);
    found.push_back(entry != kept_.end() ? entry->second : nullptr);
  }
  return found;
}

void DistributionCache::add(const ByTensor& computed) {
  std::set<std::size_t> groups;
  const std::lock_guard lock(mutex_);
  for (const auto& entry : computed) {
    if (kept_.insert(entry).second && stored_) groups.insert(entry.first / kGroupTensors);
  }
  for (const std::size_t group : groups) save(group);
}

void DistributionCache::load(std::size_t group) {
  for (const Record& record : stored_->load_records<Record>(key_of(group))) {
    if (auto& kept = kept_[record.tensor]; !kept) kept = std::make_shared<const Distribution>(restored(record));
  }
}

void DistributionCache::save(std::size_t group) {
  std::vector<Record> records;
  const auto end = kept_.lower_bound((group + 1) * kGroupTensors);
  for (auto entry = kept_.lower_bound(group * kGroupTensors); entry != end; ++entry) {
    records.push_back(record_of(entry->first, *entry->second));
  }
  stored_->save_records(key_of(group), records);
}

}  // namespace weighbridge
