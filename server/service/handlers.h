#pragma once

#include "api/operation.h"
#include "server/http/target.h"

namespace weighbridge {

struct Call;

// status_handlers.cpp
Response get_health(Call& call);
Response get_readiness(Call& call);
Response get_metrics(Call& call);
Response get_asset(Call& call);
bool is_asset(const Target& target);
Response get_job(Call& call);
Response delete_job(Call& call);

// model_handlers.cpp
Response list_models(Call& call);
Response delete_model(Call& call);

// operation_handlers.cpp
Response call_operation(Call& call);
// As `perform`, with 409 for a failed check when the request has fail=true.
Response perform_for_http(const Operation& operation, const Request& request);

// upload_handlers.cpp
Response upload_model(Call& call);
Response check_upload(Call& call);
Response put_blob(Call& call);
Response head_blob(Call& call);

}  // namespace weighbridge
