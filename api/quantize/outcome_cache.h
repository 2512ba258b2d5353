#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "analysis/quantize/measure.h"
#include "api/open_model.h"

namespace weighbridge {

// What schemes did to the weights of open models, so that another budget for a plan reads no weight again.
class OutcomeCache {
 public:
  struct Key {
    std::weak_ptr<const OpenModel> model;
    std::string scheme;
    std::string glob;
  };
  using Outcomes = std::shared_ptr<const std::vector<Outcome>>;

  // Null when it is not there.
  Outcomes find(const Key& key);
  // Drops the longest unused entries to make room, and those of models that were closed.
  void insert(Key key, Outcomes outcomes);

 private:
  struct Entry {
    Key key;
    Outcomes outcomes;
  };

  std::mutex mutex_;
  std::list<Entry> entries_;  // The last used first.
};

OutcomeCache& recent_outcomes();

}  // namespace weighbridge
