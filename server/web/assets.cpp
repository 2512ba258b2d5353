#include "server/web/assets.h"

#include <map>
#include <memory>
#include <string>

#include <libdeflate.h>

#include "decoders/bytes.h"
#include "decoders/error.h"
#include "decoders/strings.h"
#include "server/http/message.h"

namespace weighbridge {
namespace embedded {
std::string_view web_page();  // Packed by web/build.js.
}
namespace {

struct Unpacked {
  std::string_view content_type;
  std::string bytes;
  std::string_view gzipped;
};

std::string inflated(std::string_view gzipped) {
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> decompressor(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!decompressor) throw std::bad_alloc();
  // A gzip member ends with the size of its content.
  std::string bytes(Bytes(gzipped).read<std::uint32_t>(gzipped.size() - sizeof(std::uint32_t), "the size"), '\0');
  if (libdeflate_gzip_decompress(decompressor.get(), gzipped.data(), gzipped.size(), bytes.data(), bytes.size(),
                                 nullptr) != LIBDEFLATE_SUCCESS) {
    fail(Failure::Internal, "the page in this binary is damaged: build it again");
  }
  return bytes;
}

std::map<std::string_view, Unpacked> unpack(std::string_view pack) {
  std::map<std::string_view, Unpacked> assets;
  while (!pack.empty()) {
    const std::string_view path = take_until(pack, '\n');
    const std::string_view content_type = take_until(pack, '\n');
    const std::size_t size = std::stoul(std::string(take_until(pack, '\n')));
    assets.emplace(path, Unpacked{content_type, inflated(pack.substr(0, size)), pack.substr(0, size)});
    pack.remove_prefix(size);
  }
  return assets;
}

}  // namespace

std::optional<WebAsset> find_web_asset(std::string_view path) {
  static const std::map<std::string_view, Unpacked> assets = unpack(embedded::web_page());
  const auto found = assets.find(path);
  if (found == assets.end()) return std::nullopt;
  return WebAsset{found->second.content_type, found->second.bytes, found->second.gzipped};
}

}  // namespace weighbridge
