#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "analysis/job.h"
#include "decoders/model.h"
#include "kernels/moments.h"

namespace weighbridge {

struct Distribution;

// Keeps computed results of one model across restarts. Any entry may vanish; none comes back changed or from
// another build. Keys match [a-z0-9-]+. Neither call throws.
class ResultCache {
 public:
  virtual ~ResultCache() = default;
  virtual std::optional<std::string> load(std::string_view key) = 0;
  virtual void save(std::string_view key, std::string_view bytes) = 0;
};

// A decoded model with what has been computed about it. Safe to share between requests.
class OpenModel {
 public:
  struct Identity {
    std::string id;  // Empty when the files were not hashed.
    std::string name;
    std::uint64_t bytes = 0;
  };

  // `measured` holds the statistics when they are already known.
  OpenModel(Model model, Identity identity, std::shared_ptr<ResultCache> cache = nullptr,
            std::optional<std::vector<Moments>> measured = std::nullopt);

  const Model& model() const { return model_; }
  const Identity& identity() const { return identity_; }

  // One for each tensor, computed on first use.
  const std::vector<Moments>& statistics(Job& job) const;
  // The default distribution of each of these tensors, or null where it has no values. Computed on first use.
  std::vector<std::shared_ptr<const Distribution>> distributions(Job& job,
                                                                 const std::vector<std::size_t>& tensors) const;

 private:
  Model model_;
  Identity identity_;
  std::shared_ptr<ResultCache> cache_;
  mutable std::mutex statistics_mutex_;
  mutable std::optional<std::vector<Moments>> statistics_;
  mutable std::mutex distributions_mutex_;
  mutable std::vector<std::shared_ptr<const Distribution>> distributions_;
};

}  // namespace weighbridge
