// The routes that run an operation of the API.

#include <algorithm>

#include "server/service/call.h"
#include "server/service/encoding.h"
#include "server/service/handlers.h"
#include "server/service/routes.h"

namespace weighbridge {
namespace {

// A request to an operation, which can outlive its connection.
struct OperationCall {
  const Operation& operation;
  std::vector<std::string> ids{};  // {id}, then {other}.
  Parameters parameters{};
  std::string body{};
  bool wants_text = false;
};

OperationCall read_call(const Call& call) {
  OperationCall read{.operation = *call.exchange.route->operation, .wants_text = wants_text(call.request())};
  for (const auto& [name, text] : call.exchange.placeholders) {
    if (name == "id" || name == "other") {
      call.services.library.require(read.ids.emplace_back(text));
    } else if (name == "index" && text.find_first_not_of("0123456789") != std::string::npos) {
      fail(Failure::BadRequest, "a tensor is given by its index, not by \"{}\": find it with /tensors?match=", text);
    } else {
      read.parameters.add(name, text);
    }
  }
  for (const auto& [name, text] : call.exchange.target.query) read.parameters.add(name, text);
  if (call.request().method != "POST") return read;
  if (read.operation.body == Operation::Body::Raw) read.body = call.whole_body();
  if (read.operation.body == Operation::Body::Json)
    add_json_members(call.whole_body(), "the request body", read.parameters);
  return read;
}

Response run(Services& services, const OperationCall& call, Job& job, Lanes::WhenFull when_full) {
  std::vector<MappedModel> models;
  for (const std::string& id : call.ids) models.push_back(services.library.open(id));
  const auto model = [&](std::size_t i) { return i < models.size() ? models[i].open : nullptr; };
  const Request request{job, model(0), model(1), call.parameters, Bytes(call.body), call.wants_text};
  return services.lanes.run(job, when_full, [&] {
    return guarded_response(models, [&] { return perform_for_http(call.operation, request); });
  });
}

}  // namespace

Response perform_for_http(const Operation& operation, const Request& request) {
  const bool must_pass = request.parameters.flag("fail");
  Response response = perform(operation, request);
  if (response.failed && must_pass) response.status = 409;
  return response;
}

Response call_operation(Call& call) {
  Services& services = call.services;
  const auto read = std::make_shared<const OperationCall>(read_call(call));
  call.repeatable = std::none_of(read->ids.begin(), read->ids.end(), [&](const std::string& id) {
    return services.library.in_place().find(id).has_value();
  });
  const auto when_full = call.is_async() ? Lanes::WhenFull::Wait : Lanes::WhenFull::Refuse;
  return call.finish_with([&services, read, when_full](Job& job) { return run(services, *read, job, when_full); });
}

}  // namespace weighbridge
