#pragma once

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
  Parts() = default;
  // Throws Failure::BadRequest when two have one name.
  explicit Parts(std::vector<Part> parts);

  const std::vector<Part>& all() const { return parts_; }  // In byte order of their names.
  const Part* find(std::string_view name) const;
  // What `reference`, written inside `from`, names: relative to its folder, with `\` as `/` and `.` and `..` folded.
  // Null when that is absent, absolute or outside the root.
  const Part* resolve(const Part& from, std::string_view reference) const;

 private:
  std::vector<Part> parts_;
};

}  // namespace weighbridge
