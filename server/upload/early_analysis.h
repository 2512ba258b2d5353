#pragma once

#include <optional>

#include "analysis/file_measurement.h"
#include "decoders/limits.h"
#include "server/system/file.h"
#include "server/upload/follower.h"

namespace weighbridge {

// Measures the tensors of a file while it arrives, if its header comes first. It needs neither the file's size nor the
// rest of the model. Any trouble just leaves the work for when the upload is complete.
class EarlyAnalysis {
 public:
  EarlyAnalysis(const File& file, const Limits& limits);
  ~EarlyAnalysis();

  void advance(std::uint64_t arrived) { follower_.advance(arrived); }
  MeasuredTensors finish();

 private:
  void step(std::uint64_t arrived);
  void read_header(Bytes file, std::uint64_t arrived);

  const File& file_;
  Limits limits_;
  Job job_;
  std::uint64_t next_attempt_ = 0;
  std::optional<FileMeasurement> measurement_;
  Follower follower_;
};

}  // namespace weighbridge
