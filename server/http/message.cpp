#include "server/http/message.h"

#include "decoders/json.h"
#include "decoders/strings.h"

namespace weighbridge {

std::string_view HttpRequest::header(std::string_view name) const {
  for (const auto& [key, value] : headers) {
    if (key == name) return value;
  }
  return {};
}

bool HttpRequest::lists(std::string_view name, std::string_view item) const {
  for (const auto& [key, value] : headers) {
    for (std::string_view list = key == name ? std::string_view(value) : ""; !list.empty();) {
      std::string_view entry = take_until(list, ',');
      if (lower_case(trimmed(take_until(entry, ';'))) != item) continue;
      entry = trimmed(entry);
      return !entry.starts_with("q=") || entry.find_first_not_of("0.", 2) != std::string_view::npos;
    }
  }
  return false;
}

void Exchange::refuse(const std::exception_ptr& error) {
  const Error reason = error_from(error);
  trouble = reason.what();
  answer(problem_response(reason));
}

void add_json_members(std::string_view text, std::string_view what, Parameters& parameters) {
  if (text.find_first_not_of(" \t\r\n") == std::string_view::npos) return;
  const Value json = parse_json(text, what, Failure::BadRequest);
  if (!json.map()) fail(Failure::BadRequest, "{} must be a JSON object", what);
  add_members(*json.map(), parameters);
}

void add_members(const Value::Map& members, Parameters& parameters) {
  constexpr std::size_t kMaxParameters = 1000;  // Adding one looks at all the others.
  if (parameters.all().size() + members.size() > kMaxParameters) {
    fail(Failure::BadRequest, "a request may have at most {} parameters", kMaxParameters);
  }
  for (const auto& [name, value] : members) parameters.add(name, value);
}

bool is_text(std::string_view content_type) {
  return content_type.starts_with("text/") || content_type.find("json") != std::string_view::npos;
}

}  // namespace weighbridge
