#pragma once

#include <optional>
#include <string>

#include "analysis/job.h"
#include "server/system/ticker.h"

namespace weighbridge {

// From COLUMNS, or else from standard output when that is a terminal.
std::optional<std::size_t> terminal_width();

// Whether `path` is a device, pipe or link, which must be written to and not replaced.
bool is_special_file(const std::string& path);

// While it lives, shows how far `job` is on standard error, if that is a terminal and the work takes a while.
class ProgressLine {
 public:
  explicit ProgressLine(const Job& job);
  ~ProgressLine();

 private:
  bool shown_ = false;
  std::optional<Ticker> ticker_;
};

}  // namespace weighbridge
