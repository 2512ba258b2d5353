#include "analysis/names.h"

#include <cstring>

#include <fnmatch.h>

namespace weighbridge {

bool matches_glob(const std::string& glob, const std::string& name) {
  return glob == name || fnmatch(glob.c_str(), name.c_str(), 0) == 0;
}

bool matches_glob(const std::string& glob, const Tensor& tensor) {
  return matches_glob(glob, tensor.name) || (!tensor.logical_name.empty() && matches_glob(glob, tensor.logical_name));
}

bool is_naturally_before(const std::string& a, const std::string& b) { return strverscmp(a.c_str(), b.c_str()) < 0; }

}  // namespace weighbridge
