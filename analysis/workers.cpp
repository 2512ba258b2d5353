#include "analysis/workers.h"

#include <mutex>
#include <thread>

#include <sched.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

namespace weighbridge {
namespace {

// Afterwards the thread may run anywhere again.
void leave_core(int core) {
  cpu_set_t allowed;
  if (sched_getcpu() != core || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(core, &others);
  if (sched_setaffinity(0, sizeof others, &others) == 0) sched_setaffinity(0, sizeof allowed, &allowed);
}

}  // namespace

void start_workers() {
  static std::once_flag once;
  std::call_once(once, [] {
    const int own_core = sched_getcpu();
    tbb::this_task_arena::isolate([&] {
      tbb::task_group group;
      group.run([own_core, starter = std::this_thread::get_id()] {
        if (std::this_thread::get_id() != starter) leave_core(own_core);
      });
      std::this_thread::yield();
      group.wait();
    });
  });
}

}  // namespace weighbridge
