#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "api/result_cache.h"

namespace weighbridge {

struct Distribution;

// The default distributions of one model's tensors, in memory and in its ResultCache. They are stored in groups of
// neighbours, so that one tensor costs little to load or to add, however many there are. Safe to share.
class DistributionCache {
 public:
  using ByTensor = std::map<std::size_t, std::shared_ptr<const Distribution>>;

  // `stored` may be null.
  explicit DistributionCache(std::shared_ptr<ResultCache> stored) : stored_(std::move(stored)) {}

  // One for each of `tensors`; null where none is kept.
  std::vector<std::shared_ptr<const Distribution>> find(const std::vector<std::size_t>& tensors);
  void add(const ByTensor& computed);

 private:
  void load(std::size_t group);
  void save(std::size_t group);

  std::shared_ptr<ResultCache> stored_;
  std::mutex mutex_;
  ByTensor kept_;
};

}  // namespace weighbridge
