#pragma once

#include <exception>
#include <string_view>

#include "api/operation.h"

namespace weighbridge {

// For the statuses that only HTTP has.
inline constexpr auto kMethodNotAllowed = static_cast<Failure>(405);
inline constexpr auto kRequestTimeout = static_cast<Failure>(408);
inline constexpr auto kHeaderTooLarge = static_cast<Failure>(431);

std::string_view reason_phrase(int status);
Error error_from(const std::exception_ptr& thrown);
// An RFC 9457 document.
Response problem_response(const Error& error);

}  // namespace weighbridge
