// The routes that are about models which the server has.

#include <ctime>

#include "api/json_writer.h"
#include "api/text.h"
#include "server/service/call.h"
#include "server/service/encoding.h"
#include "server/service/handlers.h"
#include "server/service/routes.h"

namespace weighbridge {
namespace {

constexpr std::size_t kListWidth = 160;

struct Listed {
  std::string id;
  std::string name{};
  std::string format{};
  std::uint64_t bytes = 0;
  std::size_t files = 0;
  std::optional<std::string> stored_at{};
  bool in_place = false;
  bool damaged = false;
};

std::string iso_time(std::int64_t milliseconds) {
  const std::time_t time = milliseconds / 1000;
  std::tm parts{};
  char text[32];
  return {text, std::strftime(text, sizeof(text), "%FT%TZ", gmtime_r(&time, &parts))};
}

std::vector<Listed> all_models(Services& services) {
  std::vector<Listed> models;
  for (const auto& [open, backing] : services.library.in_place()) {
    const OpenModel::Identity& identity = open->identity();
    models.push_back({identity.id, identity.name, open->model().format, identity.bytes, backing->sources().size(),
                      std::nullopt, true});
  }
  for (const auto& [id, manifest] : services.store.list()) {
    models.push_back(manifest ? Listed{id.hex(), manifest->name, manifest->format, manifest->bytes(),
                                       manifest->files.size(), iso_time(manifest->stored_at)}
                              : Listed{.id = id.hex(), .damaged = true});
  }
  return models;
}

std::string list_as_text(const std::vector<Listed>& models) {
  using enum TextTable::Column::Kind;
  TextTable table({{"id", Text}, {"name", Name}, {"format", Text}, {"size", Number}, {"stored", Text}});
  for (const Listed& model : models) {
    table.add_row({model.id, model.name, model.format, byte_size(model.bytes),
                   model.stored_at.value_or(model.in_place ? "in place" : "damaged")});
  }
  return table.render(kListWidth);
}

std::string list_as_json(const std::vector<Listed>& models) {
  JsonWriter json;
  json.begin_object().key("models").begin_array();
  for (const Listed& model : models) {
    json.begin_object().field("id", model.id).field("name", model.name).field("format", model.format);
    json.field("bytes", model.bytes).field("files", model.files).field("stored_at", model.stored_at);
    json.field("in_place", model.in_place).field("damaged", model.damaged).end_object();
  }
  return json.end_array().end_object().take();
}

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

Response list_models(Call& call) {
  const std::vector<Listed> models = all_models(call.services);
  return wants_text(call.request()) ? text_response(list_as_text(models)) : json_response(list_as_json(models));
}

Response delete_model(Call& call) {
  call.services.library.remove(call.placeholder("id"));
  call.services.cache.clear();
  return {.status = 204};
}

Response perform_for_http(const Operation& operation, const Request& request) {
  const bool must_pass = request.parameters.flag("fail");
  Response response = perform(operation, request);
  if (response.failed && must_pass) response.status = 409;
  return response;
}

Response call_operation(Call& call) {
  Services& services = call.services;
  const auto read = std::make_shared<const OperationCall>(read_call(call));
  call.repeatable = std::none_of(read->ids.begin(), read->ids.end(),
                                 [&](const std::string& id) { return services.library.is_in_place(id); });
  const auto when_full = call.is_async() ? Lanes::WhenFull::Wait : Lanes::WhenFull::Refuse;
  return call.finish_with([&services, read, when_full](Job& job) { return run(services, *read, job, when_full); });
}

}  // namespace weighbridge
