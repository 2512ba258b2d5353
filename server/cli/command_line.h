#pragma once

namespace weighbridge {

// Returns the exit status: 0 fine, 1 a check failed, 2 bad input or usage.
int run_command_line(int argc, char** argv);

}  // namespace weighbridge
