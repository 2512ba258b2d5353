#include "server/service/metrics.h"

#include "server/version.h"

namespace weighbridge {
namespace {

std::string heading(std::string_view name, std::string_view type, std::string_view help) {
  return fmt::format("# HELP weighbridge_{0} {2}\n# TYPE weighbridge_{0} {1}\n", name, type, help);
}

std::string single(std::string_view name, std::string_view help, std::uint64_t value) {
  const std::string_view type = name.ends_with("_total") ? "counter" : "gauge";
  return heading(name, type, help) + fmt::format("weighbridge_{} {}\n", name, value);
}

}  // namespace

void Metrics::count_request(std::string_view route, std::string_view method, int status, double seconds) {
  ++requests_[{route, method, status}];
  Durations& durations = durations_[route];
  for (std::size_t i = 0; i < kBucketSeconds.size(); ++i) durations.at_most[i] += seconds <= kBucketSeconds[i] ? 1 : 0;
  ++durations.count;
  durations.sum += seconds;
}

std::string Metrics::render(Lanes::Load load, unsigned threads) const {
  std::string text = heading("build_info", "gauge", "The running version.");
  text += fmt::format("weighbridge_build_info{{version=\"{}\"}} 1\n", version());
  text += heading("requests_total", "counter", "Requests answered.");
  for (const auto& [labels, count] : requests_) {
    const auto& [route, method, status] = labels;
    text += fmt::format("weighbridge_requests_total{{route=\"{}\",method=\"{}\",status=\"{}\"}} {}\n", route, method,
                        status, count);
  }
  text += heading("request_duration_seconds", "histogram", "From the header to the last byte of the answer.");
  for (const auto& [route, durations] : durations_) {
    const auto line = [&, label = route](std::string_view suffix, const std::string& bound, auto value) {
      text +=
          fmt::format("weighbridge_request_duration_seconds_{}{{route=\"{}\"{}}} {}\n", suffix, label, bound, value);
    };
    for (std::size_t i = 0; i < kBucketSeconds.size(); ++i) {
      line("bucket", fmt::format(",le=\"{}\"", kBucketSeconds[i]), durations.at_most[i]);
    }
    line("bucket", ",le=\"+Inf\"", durations.count);
    line("sum", "", durations.sum);
    line("count", "", durations.count);
  }
  return text + single("received_bytes_total", "Bytes of request bodies.", bytes_received) +
         single("sent_bytes_total", "Bytes of answers.", bytes_sent) +
         single("response_cache_hits_total", "Answers that came from memory.", cache_hits) +
         single("connections", "Open connections.", connections) +
         single("jobs_running", "Large jobs that are running.", load.running) +
         single("jobs_queued", "Large jobs that wait for their turn.", load.queued) +
         single("threads", "Threads that share an analysis.", threads) +
         single("free_disk_bytes", "Free space under the data folder.", free_disk_bytes);
}

}  // namespace weighbridge
