#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>

#include "server/service/lanes.h"

namespace weighbridge {

// What /metrics shows. All but the atomic member belong to the I/O thread.
class Metrics {
 public:
  // The labels must come from the route table: they are kept as views, and each new one is a new series.
  void count_request(std::string_view route, std::string_view method, int status, double seconds);
  // In Prometheus's text format.
  std::string render(Lanes::Load load, unsigned threads) const;

  std::uint64_t connections = 0;
  std::uint64_t bytes_received = 0;
  std::uint64_t bytes_sent = 0;
  std::uint64_t cache_hits = 0;
  std::atomic<std::uint64_t> free_disk_bytes = 0;

 private:
  static constexpr std::array kBucketSeconds = {0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0, 60.0, 300.0};
  struct Durations {
    std::array<std::uint64_t, kBucketSeconds.size()> at_most{};
    std::uint64_t count = 0;
    double sum = 0;
  };

  std::map<std::tuple<std::string_view, std::string_view, int>, std::uint64_t> requests_;
  std::map<std::string_view, Durations> durations_;
};

}  // namespace weighbridge
