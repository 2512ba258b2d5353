#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "analysis/job.h"
#include "api/distribution_cache.h"
#include "decoders/model.h"
#include "kernels/moments.h"

namespace weighbridge {

using Distributions = std::vector<std::shared_ptr<const Distribution>>;

// A decoded model with what has been computed about it. Safe to share between requests.
class OpenModel {
 public:
  struct Identity {
    std::string id;  // Empty when the files were not hashed.
    std::string name;
    std::uint64_t bytes = 0;
  };

  // `known` is empty, or has for each tensor its statistics if they are known already.
  OpenModel(Model model, Identity identity, std::shared_ptr<ResultCache> cache = nullptr,
            std::vector<std::optional<Moments>> known = {});

  const Model& model() const { return model_; }
  const Identity& identity() const { return identity_; }

  // One for each tensor, computed on first use.
  const std::vector<Moments>& statistics(Job& job) const;
  // One for each of these tensors. No other is read.
  std::vector<Moments> statistics_of(Job& job, const std::vector<std::size_t>& tensors) const;
  // The default distribution of each of these tensors, or null where it has no values. Computed on first use.
  // Asked for before the statistics, they spare the model a read.
  Distributions distributions(Job& job, const std::vector<std::size_t>& tensors) const;

 private:
  // These need `statistics_mutex_`.
  void load_statistics() const;
  std::optional<Moments> known_statistics(std::size_t tensor) const;
  void keep_statistics(std::size_t tensor, const Moments& moments) const;
  std::vector<Moments> measure_unknown(Job& job, const std::vector<std::size_t>& tensors) const;

  Model model_;
  Identity identity_;
  std::shared_ptr<ResultCache> cache_;
  mutable std::mutex statistics_mutex_;
  mutable std::vector<std::optional<Moments>> known_;  // Until all are.
  mutable std::optional<std::vector<Moments>> statistics_;
  mutable DistributionCache distributions_;
};

}  // namespace weighbridge
