#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "decoders/format.h"

namespace weighbridge {

// What `serve` is told. docs/server.md explains each.
struct ServeOptions {
  std::string host = "127.0.0.1";
  std::uint16_t port = 8080;
  std::string data_dir;
  std::vector<std::string> files;  // Served in place.
  ReadOptions read;                // Its choices are for `files`.
  std::string log_level = "info";
  unsigned threads = 1;

  std::string token;
  std::string read_token;
  std::vector<std::string> allowed_origins;
  std::vector<std::string> allowed_hosts;

  std::uint64_t max_upload_bytes = std::uint64_t{1} << 40;
  std::uint64_t max_body_bytes = std::uint64_t{64} << 20;
  std::uint64_t min_free_bytes = std::uint64_t{256} << 20;
  std::uint64_t max_store_bytes = 0;  // 0 is no limit.
  std::uint64_t max_age_seconds = 0;  // 0 is no limit.
  std::uint64_t response_cache_bytes = std::uint64_t{32} << 20;
  std::uint64_t min_bytes_per_second = 1024;
  unsigned timeout_seconds = 60;
  unsigned drain_seconds = 300;
  unsigned max_connections = 1024;
  unsigned max_jobs = 2;
  unsigned max_queued_jobs = 64;
  unsigned max_open_models = 32;
};

}  // namespace weighbridge
