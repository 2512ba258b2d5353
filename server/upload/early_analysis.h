#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/statistics.h"
#include "server/store/manifest.h"
#include "server/store/mapped_model.h"
#include "server/system/mapping.h"
#include "server/upload/follower.h"

namespace weighbridge {

// Decodes and measures a lone file of known size while it arrives, if its header comes first. The header is decoded
// over what has arrived, followed by zeros, and that model counts only if the decoder read none of the zeros: it is
// then the very model that the whole file gives. Any trouble just leaves the work for when the file is complete.
class EarlyAnalysis {
 public:
  struct Result {
    Model model;
    std::shared_ptr<Backing> backing;
    std::optional<std::vector<Moments>> measured;
  };

  static bool is_worthwhile(std::string_view first_bytes, std::uint64_t size);

  EarlyAnalysis(const std::string& path, std::string name, std::uint64_t size, ReadOptions options);
  ~EarlyAnalysis();

  void advance(std::uint64_t arrived) { follower_.advance(arrived); }
  // Once everything has arrived. Empty when the header could not be decoded early, or the upload turned out otherwise.
  std::optional<Result> finish(Job& job, const Manifest& arrived);

 private:
  void step(std::uint64_t arrived);
  void try_decoding(std::uint64_t arrived);

  File file_;
  std::string name_;
  std::uint64_t size_;
  ReadOptions options_;
  Job job_;
  std::uint64_t next_attempt_ = 0;
  std::optional<Result> result_;
  std::optional<ModelMeasurement> measurement_;
  Follower follower_;
};

}  // namespace weighbridge
