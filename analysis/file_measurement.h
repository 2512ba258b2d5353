#pragma once

#include <optional>
#include <vector>

#include "analysis/job.h"
#include "decoders/model.h"
#include "kernels/moments.h"

namespace weighbridge {

// The moments of some stored values of a file. They hold for any model that reads those bytes in that way, so a shard
// can be measured before its model is known. Plain bytes, which a cache can keep.
struct MeasuredTensor {
  struct Place {
    std::uint64_t offset;
    std::uint64_t count;
    std::size_t type;  // The hash of its name.
    std::endian order;

    auto operator<=>(const Place&) const = default;
  };
  Place place;
  Moments moments{};
};
using MeasuredTensors = std::vector<MeasuredTensor>;  // By ascending place.

// Measures the tensors of one file from front to back, with the digits that measure_views gives.
class FileMeasurement {
 public:
  // Notes where in `file` the stored tensors of `model` lie, which must not overlap. It reads and keeps neither.
  FileMeasurement(const Model& model, Bytes file);

  // The offset of the first byte that is still needed; UINT64_MAX when none is.
  std::uint64_t position() const;
  // `window` holds the file's bytes from position() on.
  void advance(Job& job, Bytes window);
  // Those that were read to their end.
  MeasuredTensors finished() const;

 private:
  struct Entry {
    MeasuredTensor tensor;
    const ElementType* type;
  };

  std::vector<Entry> entries_;
  std::size_t next_ = 0;
  std::uint64_t values_done_ = 0;  // Of entries_[next_].
};

struct MeasuredFile {
  Bytes bytes;
  const MeasuredTensors* tensors;
};

// For each tensor of `model`, its moments if it is among those measured in `files`.
std::vector<std::optional<Moments>> known_moments(const Model& model, std::vector<MeasuredFile> files);

}  // namespace weighbridge
