#include "api/diff/recent_diffs.h"

#include <list>
#include <mutex>

namespace weighbridge {
namespace {

constexpr std::size_t kMostDiffs = 8;
constexpr std::size_t kMostPairs = 100'000;  // About 70 MB.

class RecentDiffs {
 public:
  std::shared_ptr<const diff::Diff> find(const Request& request, const diff::Options& options) {
    const std::lock_guard lock(mutex_);
    entries_.remove_if([](const Entry& entry) { return entry.a.expired() || entry.b.expired(); });
    for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
      if (entry->a.lock() != request.model || entry->b.lock() != request.other || entry->options != options) continue;
      entries_.splice(entries_.begin(), entries_, entry);
      return entry->diff;
    }
    return nullptr;
  }

  void keep(const Request& request, const diff::Options& options, std::shared_ptr<const diff::Diff> diff) {
    const std::lock_guard lock(mutex_);
    entries_.push_front({request.model, request.other, options, std::move(diff)});
    std::size_t pairs = 0;
    for (const Entry& entry : entries_) pairs += entry.diff->pairs.size();
    // The newest stays, however large: it is the one being looked at.
    while (entries_.size() > kMostDiffs || (entries_.size() > 1 && pairs > kMostPairs)) {
      pairs -= entries_.back().diff->pairs.size();
      entries_.pop_back();
    }
  }

 private:
  struct Entry {
    std::weak_ptr<const OpenModel> a;
    std::weak_ptr<const OpenModel> b;
    diff::Options options;
    std::shared_ptr<const diff::Diff> diff;
  };

  std::mutex mutex_;
  std::list<Entry> entries_;  // The last used first.
};

}  // namespace

std::shared_ptr<const diff::Diff> recent_diff(const Request& request, const diff::Options& options) {
  static RecentDiffs recent;
  if (auto known = recent.find(request, options)) return known;
  auto diff = std::make_shared<const diff::Diff>(
      diff::diff_models(request.job, request.model->model(), request.other->model(), options));
  recent.keep(request, options, diff);
  return diff;
}

}  // namespace weighbridge
