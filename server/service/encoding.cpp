#include "server/service/encoding.h"

#include <libdeflate.h>

namespace weighbridge {

constexpr std::size_t kMinCompressedBytes = 1024;
constexpr int kFastestLevel = 1;

bool accepts_gzip(const HttpRequest& request) { return request.lists("accept-encoding", "gzip"); }

bool wants_text(const HttpRequest& request) {
  return request.lists("accept", "text/plain") && !request.lists("accept", "application/json");
}

void compress_for(const HttpRequest& request, Response& response) {
  response.headers.emplace_back("Vary", "Accept, Accept-Encoding");
  if (response.more || response.body.size() < kMinCompressedBytes) return;
  if (!is_text(response.content_type) || !accepts_gzip(request)) return;
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(kFastestLevel), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  const std::string& plain = response.body;
  const auto packed = std::make_unique_for_overwrite<char[]>(plain.size());
  const std::size_t size =
      libdeflate_gzip_compress(compressor.get(), plain.data(), plain.size(), packed.get(), plain.size());
  if (size == 0) return;  // It would grow.
  response.body = std::string(packed.get(), size);
  response.headers.emplace_back("Content-Encoding", "gzip");
}

void add_validator(Response& response, std::string_view tag) {
  response.headers.emplace_back("ETag", fmt::format("\"{}\"", tag));
  response.headers.emplace_back("Cache-Control", "no-cache");
}

void answer_not_modified(Exchange& exchange) {
  const std::string_view known = exchange.request.header("if-none-match");
  if (known.empty()) return;
  for (const auto& [name, tag] : exchange.response->headers) {
    if (name != "ETag" || (known != "*" && known.find(tag) == std::string_view::npos)) continue;
    Response unchanged{.status = 304, .headers = exchange.response->headers};
    std::erase_if(unchanged.headers, [](const auto& header) { return header.first.starts_with("Content-"); });
    return exchange.answer(std::move(unchanged));
  }
}

}  // namespace weighbridge
