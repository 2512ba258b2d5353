#pragma once

namespace weighbridge {

// Starts oneTBB's threads, the first time that it is called. Linux may queue a new thread behind the one that made it
// until the next timer tick, although another core is idle. Those 4 ms are a third of the time for a 150 MB model.
void start_workers();

}  // namespace weighbridge
