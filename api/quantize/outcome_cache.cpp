#include "api/quantize/outcome_cache.h"

namespace weighbridge {
namespace {

constexpr std::size_t kMostEntries = 512;
// Enough for the default plan of 100,000 tensors.
constexpr std::size_t kMostBytes = std::size_t{256} << 20;

bool is_same(const OutcomeCache::Key& a, const OutcomeCache::Key& b) {
  return !a.model.owner_before(b.model) && !b.model.owner_before(a.model) && a.scheme == b.scheme && a.glob == b.glob;
}

}  // namespace

OutcomeCache::Outcomes OutcomeCache::find(const Key& key) {
  const std::lock_guard lock(mutex_);
  const auto found =
      std::find_if(entries_.begin(), entries_.end(), [&](const Entry& entry) { return is_same(entry.key, key); });
  if (found == entries_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, found);
  return found->outcomes;
}

void OutcomeCache::insert(Key key, Outcomes outcomes) {
  const std::lock_guard lock(mutex_);
  entries_.remove_if([&](const Entry& entry) { return entry.key.model.expired() || is_same(entry.key, key); });
  entries_.push_front({std::move(key), std::move(outcomes)});
  auto entry = entries_.begin();
  for (std::size_t kept = 0, bytes = 0; entry != entries_.end() && kept < kMostEntries; ++entry, ++kept) {
    bytes += entry->outcomes->size() * sizeof(Outcome) + entry->key.glob.size();
    if (bytes > kMostBytes) break;
  }
  entries_.erase(entry, entries_.end());
}

OutcomeCache& recent_outcomes() {
  static OutcomeCache cache;
  return cache;
}

}  // namespace weighbridge
