#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace weighbridge {

// The cores that the tightest CPU quota over this process pays for, rounded up. `membership` is the content of
// /proc/self/cgroup, and `root` is where cgroups of either version are mounted.
std::optional<unsigned> cores_in_quota(std::string_view membership, const std::string& root);

// Caps the threads that share an analysis, for the rest of the process; 0 follows the quota. Returns the count.
unsigned limit_threads(unsigned requested);

}  // namespace weighbridge
