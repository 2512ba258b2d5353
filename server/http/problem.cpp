#include "server/http/problem.h"

#include <boost/beast/http/status.hpp>

#include "api/json_writer.h"

namespace weighbridge {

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

}  // namespace weighbridge
