#pragma once

#include <span>
#include <string>

#include "decoders/format.h"

namespace weighbridge {

// Finds the model among `parts` (unpacking a lone archive), decodes and finishes it. The model keeps them alive.
// `main_part` names the file to read; when empty, the choice "model" does, or else the only model there is.
Model read_model(const Parts& parts, const ReadOptions& options, std::string_view main_part = {});

// The options' `choices` that any format takes, for the API and the command line to accept.
struct Choice {
  std::string_view name;
  std::string_view help;
};
std::span<const Choice> read_choices();

// A file, folder or archive on this machine.
struct LocalModel {
  Model model;
  std::string name;  // The last component of the path.
  // What an upload of the same model would hold: a lone file or archive, a file with the side files that it named,
  // or a folder's content.
  Parts parts;
  std::vector<std::string> paths;  // Where each of `parts` lies.
};
LocalModel read_local_model(const std::string& path, const ReadOptions& options);

// Maps a whole file, read-only. Throws Failure::NotFound or Failure::BadRequest with the system's reason.
Part map_file(const std::string& path, std::string name);

}  // namespace weighbridge
