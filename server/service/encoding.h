#pragma once

#include <string_view>

#include "server/http/message.h"

namespace weighbridge {

bool accepts_gzip(const HttpRequest& request);
// Whether the client asks for the command line's table. Libraries that list JSON too get JSON.
bool wants_text(const HttpRequest& request);

// Compresses a finished text body, where the client allows it and it pays.
void compress_for(const HttpRequest& request, Response& response);
// Adds the ETag, and asks caches to check back each time, as a model may be deleted.
void add_validator(Response& response, std::string_view tag);
// Replaces the answer with 304 if the client has it already.
void answer_not_modified(Exchange& exchange);

}  // namespace weighbridge
