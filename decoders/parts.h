#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "decoders/bytes.h"

namespace weighbridge {

// One file of a model.
struct Part {
  std::string name;  // A relative path with forward slashes. It is only ever a key.
  Bytes bytes;
  std::shared_ptr<const void> owner;
};

// The files of an upload, a folder or an archive. A name inside a model selects among these and opens nothing.
class Parts {
 public:
  // Opens a side file of a local model on demand; null when there is none.
  using Finder = std::function<const Part*(std::string_view name)>;

  Parts() = default;
  // Throws Failure::BadRequest when two have one name.
  explicit Parts(std::vector<Part> parts, Finder finder = {});

  // In byte order of their names, without those that only the finder knows.
  const std::vector<Part>& all() const { return parts_; }
  const Part* find(std::string_view name) const;
  // What `reference`, written inside `from`, names: relative to its folder, with `\` as `/` and `.` and `..` folded.
  // Null when that is absent, absolute or outside the root.
  const Part* resolve(const Part& from, std::string_view reference) const;

 private:
  std::vector<Part> parts_;
  Finder finder_;
};

}  // namespace weighbridge
