#include "decoders/read_model.h"

namespace weighbridge {

LocalModel read_local_model(const std::string& path, const ReadOptions& options) {
  const std::string name = path.substr(path.rfind('/') + 1);
  const Parts parts({map_file(path, name)});
  return {read_model(parts, options), name, parts, {path}};
}

}  // namespace weighbridge
