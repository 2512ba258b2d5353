#include "decoders/reading/ranges.h"

#include <algorithm>

#include "decoders/bytes.h"
#include "decoders/error.h"

namespace weighbridge {

std::uint64_t check_ranges(std::vector<TensorRange> ranges, std::uint64_t data_start, std::uint64_t file_size) {
  std::erase_if(ranges, [](const TensorRange& range) { return range.begin == range.end; });
  if (!std::ranges::is_sorted(ranges, {}, &TensorRange::begin))
    std::ranges::stable_sort(ranges, {}, &TensorRange::begin);

  TensorRange last{};
  std::uint64_t covered = 0;
  for (const TensorRange& range : ranges) {
    if (range.begin < last.end) {
      fail(Failure::Damaged, "tensors '{}' (data bytes {} to {}) and '{}' ({} to {}) overlap; export the model again",
           last.name, last.begin, last.end, range.name, range.begin, range.end);
    }
    covered += range.end - range.begin;
    last = range;
  }

  const std::uint64_t found = file_size - std::min(data_start, file_size);
  if (last.end > found) {
    const TensorRange& first_cut =
        *std::ranges::find_if(ranges, [&](const TensorRange& range) { return range.end > found; });
    fail(Failure::Damaged,
         "the file is cut short: {} bytes expected and {} found, so tensor '{}' runs past its end; download or copy it "
         "again",
         checked_sum(data_start, last.end, fmt::format("the end of tensor '{}'", last.name)), file_size,
         first_cut.name);
  }
  return covered;
}

}  // namespace weighbridge
