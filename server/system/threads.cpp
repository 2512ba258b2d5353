#include "server/system/threads.h"

#include <cstdio>
#include <fstream>
#include <sstream>

#include <oneapi/tbb/global_control.h>
#include <sched.h>

#include "decoders/bytes.h"

namespace weighbridge {
namespace {

// Empty when it cannot be read, which means that no quota is known.
std::string content_of(const std::string& path) {
  std::ostringstream content;
  content << std::ifstream(path).rdbuf();
  return content.str();
}

std::optional<unsigned> quota_of(const std::string& folder, bool unified) {
  std::istringstream fields(unified ? content_of(folder + "/cpu.max")
                                    : content_of(folder + "/cpu.cfs_quota_us") + " " +
                                          content_of(folder + "/cpu.cfs_period_us"));
  std::int64_t quota = 0;  // No limit is "max" or -1.
  std::int64_t period = 0;
  if (!(fields >> quota >> period) || quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<unsigned>(divide_up(quota, period));
}

unsigned cores_in_affinity() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : CPU_SETSIZE;
}

}  // namespace

std::optional<unsigned> cores_in_quota(std::string_view membership, const std::string& root) {
  std::optional<unsigned> tightest;
  std::istringstream lines{std::string(membership)};
  for (std::string number, controllers, group;
       std::getline(lines, number, ':') && std::getline(lines, controllers, ':') && std::getline(lines, group);) {
    const bool unified = controllers.empty();
    if (!unified && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
    if (group == "/") group.clear();
    for (;; group.erase(group.rfind('/'))) {
      const std::optional<unsigned> cores = quota_of(root + (unified ? "" : "/cpu") + group, unified);
      if (cores && (!tightest || *cores < *tightest)) tightest = cores;
      if (!group.starts_with('/')) break;
    }
  }
  return tightest;
}

unsigned limit_threads(unsigned requested) {
  const unsigned cores = cores_in_affinity();
  const unsigned wanted =
      requested != 0 ? requested : cores_in_quota(content_of("/proc/self/cgroup"), "/sys/fs/cgroup").value_or(cores);
  if (wanted >= cores) return cores;  // oneTBB's own choice, so it need not be started yet.
  static const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, wanted);
  return wanted;
}

}  // namespace weighbridge
