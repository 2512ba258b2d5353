#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "server/options.h"
#include "server/store/in_place_models.h"
#include "server/store/store.h"

namespace weighbridge {

// The models that a server answers about: those in the store, of which the last used stay open, and those served
// in place.
class Library {
 public:
  // Of one model, and of all open ones together: Linux gives a process 65,530 mappings by default.
  static constexpr std::size_t kMaxMappedFiles = 20'000;

  // Throws when one of the files to serve in place is no model.
  Library(Store& store, const ServeOptions& options);

  // Each throws Failure::NotFound for an unknown id.
  MappedModel open(std::string_view id);
  void require(std::string_view id);
  void remove(std::string_view id);

  InPlaceModels& in_place() { return in_place_; }
  // Keeps a model open that was just published.
  void adopt(const Digest& id, MappedModel model);
  // Lets go of models that another process deleted, which frees their disk space.
  void close_deleted();

  ReadOptions read_options(Value::Map choices) const;
  // The files of `manifest` lie at `paths`: in the store, or on their way there.
  std::shared_ptr<Backing> map_files(const Manifest& manifest, const std::vector<std::string>& paths) const;
  std::shared_ptr<ResultCache> results_of(const Digest& id, const std::shared_ptr<const Backing>& backing) const;

 private:
  struct Slot {
    Digest id;
    std::mutex mutex{};  // Held while the model is decoded, so that a crowd decodes it once.
    std::optional<FileStamp> manifest{};
    MappedModel model{};
    std::size_t files = 0;  // Under slots_mutex_.
  };

  std::pair<Digest, FileStamp> find_stored(std::string_view id);
  std::shared_ptr<Slot> slot_of(const Digest& id);
  void fill(Slot& slot, MappedModel model, std::optional<FileStamp> manifest);
  MappedModel load(const Digest& id) const;

  Store& store_;
  const ServeOptions& options_;
  std::mutex slots_mutex_;
  std::list<std::shared_ptr<Slot>> slots_;  // The last used first.
  InPlaceModels in_place_;
};

}  // namespace weighbridge
