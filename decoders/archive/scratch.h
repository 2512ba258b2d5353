#pragma once

#include <functional>
#include <optional>
#include <span>

#include "decoders/format.h"
#include "decoders/reading/mapping.h"

namespace weighbridge {

// A file with no name that takes what is inflated, so that the heap stays small and nothing outlives the model.
class Scratch {
 public:
  // Fills the front of a buffer and returns how much it filled; 0 at the end.
  using Source = std::function<std::size_t(std::span<char>)>;

  explicit Scratch(const ReadOptions& options) : options_(options) {}

  // Throws Failure::OverLimit once more than Limits::inflated_bytes have really been written.
  void append(const Source& source, std::string_view what);
  std::uint64_t size() const { return size_; }
  Part map(std::string name) const;

 private:
  void write(std::string_view data);

  const ReadOptions& options_;
  std::optional<OpenFile> file_;
  std::vector<char> buffer_;
  std::uint64_t size_ = 0;
};

// `part` itself, or a copy in a scratch file where it starts at no multiple of `alignment`, as a zip's member may.
Part aligned(const Part& part, std::size_t alignment, const ReadOptions& options);

}  // namespace weighbridge
