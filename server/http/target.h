#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace weighbridge {

using Fields = std::vector<std::pair<std::string, std::string>>;

// A request target, decoded.
struct Target {
  std::vector<std::string> segments;  // Without the empty one that a final slash makes.
  Fields query;
};

// Throws Failure::BadRequest for a bad percent escape.
Target parse_target(std::string_view target);

// The names in braces of a pattern such as /v1/models/{id}, in order.
std::vector<std::string_view> placeholders_in(std::string_view pattern);
// Each placeholder with its segment; empty when the path is another.
std::optional<Fields> match_path(std::string_view pattern, const std::vector<std::string>& segments);

}  // namespace weighbridge
