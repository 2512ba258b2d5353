#pragma once

#include <optional>
#include <string_view>

namespace weighbridge {

// A file built into the binary. It is served without a token, under a Content-Security-Policy that allows only this
// origin's scripts and styles (none inline), and images from this origin, blob: and data:.
struct WebAsset {
  std::string_view content_type;
  std::string_view bytes;
  std::string_view gzipped{};  // The same bytes compressed; may be empty.
};

// `path` is "/", "/docs", "/openapi.json" or whatever those refer to. Called on the I/O thread.
std::optional<WebAsset> find_web_asset(std::string_view path);

}  // namespace weighbridge
