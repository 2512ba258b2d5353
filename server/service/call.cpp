#include "server/service/call.h"

#include "api/text.h"
#include "decoders/strings.h"
#include "server/service/routes.h"

namespace weighbridge {
namespace {

// Large against the cost of a system call, and small enough to be written out while it is still in the core's cache.
constexpr std::uint64_t kRunBytes = 512 << 10;

void refuse_over(std::uint64_t bytes, std::uint64_t limit, std::string_view flag) {
  if (bytes <= limit) return;
  fail(Failure::OverLimit, "the body has {} bytes or more, and this server takes at most {} ({})",
       grouped_digits(bytes), grouped_digits(limit), flag);
}

}  // namespace

Services::Services(const ServeOptions& serve_options, Store& data)
    : options(serve_options),
      store(data),
      library(store, options),
      lanes(options.max_jobs, options.max_queued_jobs),
      cache(options.response_cache_bytes, store.models_folder()),
      jobs(store, std::size_t{options.max_jobs} + options.max_queued_jobs) {}

std::string Call::placeholder(std::string_view name) const {
  for (const auto& [key, value] : exchange.placeholders) {
    if (key == name) return value;
  }
  return {};
}

bool Call::is_async() const { return request().method != "HEAD" && request().lists("prefer", "respond-async"); }

void Call::refuse_declared_length_over(std::uint64_t limit, std::string_view flag) const {
  refuse_over(request().content_length.value_or(0), limit, flag);
}

void Call::read_body(std::uint64_t limit, std::string_view flag,
                     const std::function<void(std::string_view)>& take) const {
  refuse_declared_length_over(limit, flag);
  if (const std::string coding = lower_case(request().header("content-encoding"));
      !coding.empty() && coding != "identity") {
    fail(Failure::UnknownFormat, "a body with a Content-Encoding is not taken: send the bytes as they are");
  }
  const std::size_t size = std::min(request().content_length.value_or(kRunBytes), kRunBytes);
  const auto buffer = std::make_unique_for_overwrite<char[]>(size);
  std::uint64_t total = 0;
  while (const std::size_t count = body->read({buffer.get(), size})) {
    refuse_over(total += count, limit, flag);
    take({buffer.get(), count});
  }
}

std::string Call::whole_body() const {
  std::string whole;
  read_body(services.options.max_body_bytes, "--max-body-bytes", [&](std::string_view run) { whole += run; });
  return whole;
}

Response Call::finish_with(Work work) const {
  if (!is_async()) return work(exchange.job);
  return services.jobs.start(std::move(work), exchange.route->permission == Permission::Write);
}

}  // namespace weighbridge
