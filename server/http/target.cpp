#include "server/http/target.h"

#include <boost/url/pct_string_view.hpp>

#include "decoders/error.h"
#include "decoders/strings.h"

namespace weighbridge {
namespace {

// Boost.URL's parser is not used: it refuses the raw brackets that people type in a glob.
std::string decoded(std::string_view text, bool plus_is_space) {
  const auto escaped = boost::urls::make_pct_string_view(text);
  if (!escaped) fail(Failure::BadRequest, "the URL has a % that two hex digits do not follow: write % itself as %25");
  boost::urls::encoding_opts options;
  options.space_as_plus = plus_is_space;
  return escaped->decode(options);
}

std::string_view name_in_braces(std::string_view segment) {
  return segment.starts_with('{') ? segment.substr(1, segment.size() - 2) : std::string_view();
}

}  // namespace

Target parse_target(std::string_view target) {
  if (!target.starts_with('/')) fail(Failure::BadRequest, "the request target must be a path that starts with /");
  Target parsed;
  for (std::string_view path = take_until(target, '?').substr(1); !path.empty();) {
    parsed.segments.push_back(decoded(take_until(path, '/'), false));
  }
  while (!target.empty()) {
    std::string_view pair = take_until(target, '&');
    if (pair.empty()) continue;
    std::string name = decoded(take_until(pair, '='), true);
    parsed.query.emplace_back(std::move(name), decoded(pair, true));
  }
  return parsed;
}

std::vector<std::string_view> placeholders_in(std::string_view pattern) {
  std::vector<std::string_view> names;
  while (!pattern.empty()) {
    if (const std::string_view name = name_in_braces(take_until(pattern, '/')); !name.empty()) names.push_back(name);
  }
  return names;
}

std::optional<Fields> match_path(std::string_view pattern, const std::vector<std::string>& segments) {
  take_until(pattern, '/');
  Fields found;
  for (const std::string& segment : segments) {
    if (pattern.empty()) return std::nullopt;
    const std::string_view expected = take_until(pattern, '/');
    if (const std::string_view name = name_in_braces(expected); !name.empty()) {
      found.emplace_back(name, segment);
    } else if (expected != segment) {
      return std::nullopt;
    }
  }
  return pattern.empty() ? std::optional(std::move(found)) : std::nullopt;
}

}  // namespace weighbridge
