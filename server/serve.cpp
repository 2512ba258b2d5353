#include "server/serve.h"

#include <csignal>
#include <cstdio>
#include <thread>

#include <sys/resource.h>

#include "api/text.h"
#include "server/http/transport.h"
#include "server/service/service.h"
#include "server/system/log.h"

namespace weighbridge {
namespace {

void prepare_process() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);  // A write past the file size limit then fails as on a full disk.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

// The store is safe against a kill at any moment, so nothing needs to be unwound.
void limit_drain(unsigned seconds) {
  log_event(LogLevel::Info, "stopping", fmt::format("requests in flight have {} s to finish", seconds));
  std::thread([seconds] {
    std::this_thread::sleep_for(std::chrono::seconds(seconds));
    std::_Exit(1);
  }).detach();
}

}  // namespace

int serve(const ServeOptions& options) {
  prepare_process();
  const LogSession logging(options.log_level);
  Transport transport(options);
  Store store(options.data_dir, {options.min_free_bytes, options.max_store_bytes, options.max_age_seconds});
  const bool generates_token = options.token.empty() && (!transport.is_loopback() || !options.read_token.empty());
  Service service(options, store,
                  Access(options, generates_token ? store.token() : options.token, transport.is_loopback()));
  log_event(LogLevel::Info, "listening",
            fmt::format("{} with {} threads and data in {}", transport.url(), options.threads, options.data_dir));
  fmt::print("listening on {}\n", transport.url());
  if (generates_token) fmt::print("requests need the bearer token in {}\n", printable(store.token_path()));
  std::fflush(stdout);
  transport.run(service, [&] { limit_drain(options.drain_seconds); });
  return 0;
}

int probe_server(const std::string& host, std::uint16_t port, const std::string& path) {
  try {
    const int status = fetch_status(host, port, path);
    if (status == 200) return 0;
    fail(Failure::Busy, "{} answered {}", path, status);
  } catch (const std::exception& error) {
    fmt::print(stderr, "weighbridge: {}\n", printable(error.what()));
    return 1;
  }
}

}  // namespace weighbridge
