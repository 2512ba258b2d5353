#pragma once

#include <string>

#include "decoders/format.h"

namespace weighbridge {

struct FoundModel {
  const Part* main;
  const Format* format;
  bool with_numbered_shards = false;
  std::string passed_over{};  // The other models that a request could choose, as text.
};

// The file `part` itself. Throws Failure::UnknownFormat when it is no model.
FoundModel select_file(const Part& part);

// The model among `parts`, or the one that `choice` names: a file or a folder, by its whole path or the end of it.
// Throws Failure::BadRequest, listing them, where there are several and no convention says which is meant.
FoundModel select_model(const Parts& parts, const ReadOptions& options, std::string_view choice);

}  // namespace weighbridge
