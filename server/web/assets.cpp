#include "server/web/assets.h"

namespace weighbridge {

std::optional<WebAsset> find_web_asset(std::string_view /*path*/) { return std::nullopt; }

}  // namespace weighbridge
