#include "server/cli/terminal.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace weighbridge {

constexpr std::chrono::milliseconds kRedrawPeriod{200};
constexpr std::size_t kBarCells = 30;

std::optional<std::size_t> terminal_width() {
  const char* columns = std::getenv("COLUMNS");
  if (const int width = columns == nullptr ? 0 : std::atoi(columns); width > 0) return width;
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) return std::nullopt;
  return size.ws_col;
}

bool is_special_file(const std::string& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode);
}

ProgressLine::ProgressLine(const Job& job) {
  if (isatty(STDERR_FILENO) == 0) return;
  ticker_.emplace(kRedrawPeriod, [this, &job] {
    const std::uint64_t total = job.total();
    if (total == 0) return;
    const double share = std::min(1.0, static_cast<double>(job.done()) / static_cast<double>(total));
    const std::string filled(static_cast<std::size_t>(share * kBarCells), '#');
    std::fputs(fmt::format("\r[{:<{}}] {:3.0f}%", filled, kBarCells, 100 * share).c_str(), stderr);
    shown_ = true;
  });
}

ProgressLine::~ProgressLine() {
  ticker_.reset();
  if (shown_) std::fputs("\r\x1b[K", stderr);
}

}  // namespace weighbridge
