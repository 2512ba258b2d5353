#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace weighbridge {

// A tensor's bytes, counted from the start of a file's data.
struct TensorRange {
  std::uint64_t begin;
  std::uint64_t end;
  std::string_view name;
};

// Returns how many bytes the ranges cover. Throws Failure::Damaged, naming the tensors, when two overlap or one runs
// past the end of the file.
std::uint64_t check_ranges(std::vector<TensorRange> ranges, std::uint64_t data_start, std::uint64_t file_size);

}  // namespace weighbridge
