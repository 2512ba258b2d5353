#include "decoders/json.h"

#include <simdjson.h>

namespace weighbridge {
namespace {

constexpr std::size_t kMaxDepth = 128;

Value converted(simdjson::dom::element element) {
  using Type = simdjson::dom::element_type;
  switch (element.type()) {
    case Type::ARRAY: {
      Value::List list;
      for (const simdjson::dom::element item : simdjson::dom::array(element)) list.push_back(converted(item));
      return list;
    }
    case Type::OBJECT: {
      Value::Map map;
      for (const auto [key, item] : simdjson::dom::object(element)) map.emplace_back(key, converted(item));
      return map;
    }
    case Type::INT64: return std::int64_t(element);
    case Type::UINT64: return std::uint64_t(element);
    case Type::DOUBLE: return double(element);
    case Type::STRING: return std::string_view(element);
    case Type::BOOL: return bool(element);
    default: return {};
  }
}

}  // namespace

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  return text.starts_with(kMark) ? text.substr(kMark.size()) : text;
}

Value parse_json(std::string_view text, std::string_view what, Failure failure) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    fail(failure, "{} is UTF-16 text: save it as UTF-8", what);
  }
  text = without_byte_order_mark(text);
  simdjson::dom::parser parser;
  simdjson::dom::element root;
  simdjson::error_code error = parser.allocate(text.size(), kMaxDepth);
  if (error == simdjson::SUCCESS) error = parser.parse(text.data(), text.size()).get(root);
  if (error != simdjson::SUCCESS) fail(failure, "{} is not valid JSON: {}", what, simdjson::error_message(error));
  return converted(root);
}

}  // namespace weighbridge
