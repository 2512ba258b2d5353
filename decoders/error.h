#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include <fmt/core.h>

namespace weighbridge {

// Why a request fails. The values are the HTTP statuses.
enum class Failure : std::uint16_t {
  BadRequest = 400,
  Unauthorized = 401,
  Forbidden = 403,
  NotFound = 404,
  Cancelled = 409,
  OverLimit = 413,
  UnknownFormat = 415,
  Damaged = 422,
  Internal = 500,
  Busy = 503,
  NoSpace = 507,
};

// The message goes to the user: it says what is wrong, where, and what to do.
class Error : public std::runtime_error {
 public:
  Error(Failure failure, const std::string& message) : std::runtime_error(message), failure_(failure) {}
  Failure failure() const { return failure_; }

 private:
  Failure failure_;
};

template <class... Args>
[[noreturn]] void fail(Failure failure, fmt::format_string<Args...> message, Args&&... args) {
  throw Error(failure, fmt::format(message, std::forward<Args>(args)...));
}

}  // namespace weighbridge
