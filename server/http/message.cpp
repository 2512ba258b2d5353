#include "server/http/message.h"

#include <boost/beast/http/status.hpp>

#include "api/json_writer.h"
#include "decoders/json.h"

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

std::string_view reason_phrase(int status) {
  namespace http = boost::beast::http;
  const auto phrase = http::obsolete_reason(http::int_to_status(status));
  return {phrase.data(), phrase.size()};
}

Error error_from(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {Failure::Busy, "the server is out of memory for this request: try again later, or ask for less"};
  } catch (const std::exception& error) {
    return {Failure::Internal, fmt::format("internal error: {}", error.what())};
  } catch (...) {
    return {Failure::Internal, "internal error"};
  }
}

Response problem_response(const Error& error) {
  const auto status = static_cast<int>(error.failure());
  JsonWriter json;
  json.begin_object().field("type", "about:blank").field("title", reason_phrase(status)).field("status", status);
  Response response{status, "application/problem+json", json.field("detail", error.what()).end_object().take() + "\n"};
  if (error.failure() == Failure::Busy) response.headers.emplace_back("Retry-After", "2");
  if (error.failure() == Failure::Unauthorized) response.headers.emplace_back("WWW-Authenticate", "Bearer");
  return response;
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

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return result;
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

}  // namespace weighbridge
