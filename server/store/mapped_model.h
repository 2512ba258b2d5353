#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "api/open_model.h"
#include "api/operation.h"
#include "decoders/format.h"
#include "server/system/file.h"
#include "server/system/mapping_guard.h"

namespace weighbridge {

// The mapped files behind a model. What was computed from them is true only if they are still as they were.
class Backing {
 public:
  struct Source {
    std::string name;
    std::string path;
    FileStamp stamp;
  };

  // Any change to a local file counts. A stored one may be deleted, or replaced by a copy, and neither harms a mapping.
  enum class Kind : std::uint8_t { Local, Stored };

  explicit Backing(Kind kind) : kind_(kind) {}

  void watch(Parts parts);
  // For once the headers are read, which may lie all over a file. What is not in the page cache then gets there in huge
  // pages, which halve the time of every later read.
  void expect_long_reads() const;
  void set_sources(std::vector<Source> sources) { sources_ = std::move(sources); }
  const Parts& parts() const { return parts_; }
  const std::vector<Source>& sources() const { return sources_; }

  // Whether the mappings hold what they did, and whether the paths still lead to those very files.
  bool is_sound() const;
  bool is_current() const;
  // Runs `work`. If the files changed under it, an error that says so replaces whatever it returned or threw.
  void guard(const std::function<void()>& work) const;

 private:
  Kind kind_;
  Parts parts_;
  std::vector<Source> sources_;
  MappingGuard mappings_;  // After the parts, so that it lets go of their addresses before they do.
};

struct MappedModel {
  std::shared_ptr<const OpenModel> open;
  std::shared_ptr<const Backing> backing;
};

// A file, folder or archive of this machine. With `identified`, its id comes from its paths and their stamps.
MappedModel open_local_model(const std::string& path, const ReadOptions& options, bool identified);

// Runs `compute` under the guard of each of `models`, and so every later step of a streamed response.
Response guarded_response(const std::vector<MappedModel>& models, const std::function<Response()>& compute);

}  // namespace weighbridge
