// The routes that take a model's bytes.

#include <algorithm>
#include <chrono>

#include "api/json_writer.h"
#include "decoders/read_model.h"
#include "server/service/call.h"
#include "server/service/encoding.h"
#include "server/service/handlers.h"
#include "server/store/result_files.h"
#include "server/system/log.h"
#include "server/upload/upload.h"

namespace weighbridge {
namespace {

// The operation behind `command`, which here also takes a name and the read choices.
Operation upload_operation(std::string_view command) {
  const auto found = std::find_if(operations().begin(), operations().end(),
                                  [&](const Operation& operation) { return operation.command == command; });
  if (found == operations().end()) fail(Failure::NotFound, "this build has no {} operation", command);
  Operation operation = *found;
  operation.parameters.push_back({"name", Parameter::Kind::Text, "What to call the model"});
  for (const Choice& choice : read_choices()) {
    operation.parameters.push_back({choice.name, Parameter::Kind::Text, choice.help});
  }
  return operation;
}

// A mistyped parameter or a full queue is refused before the client has sent gigabytes.
std::shared_ptr<Upload> receive_for(Operation operation, const Call& call, Fate fate) {
  Request request{.job = call.exchange.job};
  for (const auto& [name, text] : call.exchange.target.query) request.parameters.add(name, text);
  operation.run = [](const Request& /*request*/) { return Response(); };
  perform_for_http(operation, request);
  if (call.is_async()) call.services.jobs.require_room();
  return std::make_shared<Upload>(receive_upload(call, std::move(request.parameters), fate));
}

// The statistics of each tensor that was measured as it arrived.
std::vector<std::optional<Moments>> measured_on_arrival(const Upload& upload, const Parts& parts, const Model& model) {
  std::vector<MeasuredFile> files;
  for (std::size_t i = 0; i < upload.measured.size(); ++i) {
    if (upload.measured[i].empty()) continue;
    files.push_back({parts.find(upload.manifest.files[i].name)->bytes, &upload.measured[i]});
  }
  if (files.empty()) return {};
  std::vector<std::optional<Moments>> known = known_moments(model, std::move(files));
  const auto count = std::ranges::count_if(known, [](const auto& moments) { return moments.has_value(); });
  log_event(LogLevel::Debug, "analysed during the upload", fmt::format("{} of {} tensors", count, known.size()));
  return known;
}

MappedModel open_upload(Services& services, const Upload& upload) {
  const Manifest& manifest = upload.manifest;
  const std::shared_ptr<const Backing> backing = services.library.map_files(manifest, upload.paths);
  const Parts& parts = backing->parts();
  if (parts.all().size() == 1 && parts.all().front().bytes.text().starts_with(kCompositeTag)) {
    fail(Failure::UnknownFormat, "this is the description of a model's id, not a model");
  }
  Model model;
  backing->guard([&] { model = read_model(parts, services.library.read_options(manifest.choices)); });
  const Digest id = manifest.id();
  const OpenModel::Identity identity{id.hex(), manifest.name, manifest.bytes()};
  const auto results = upload.fate == Fate::Stored ? services.library.results_of(id, backing) : nullptr;
  std::vector<std::optional<Moments>> known = measured_on_arrival(upload, parts, model);
  return {std::make_shared<const OpenModel>(std::move(model), identity, results, std::move(known)), backing};
}

Response answer_about(Services& services, const Operation& operation, const MappedModel& model, Request request) {
  request.model = model.open;
  return services.lanes.run(request.job, Lanes::WhenFull::Wait, [&] {
    return guarded_response({model}, [&] { return perform_for_http(operation, request); });
  });
}

// The report comes first, so that nothing is stored of a model that cannot be read to its end.
Response store_upload(Services& services, const Operation& operation, Upload& upload, const Request& request) {
  Manifest& manifest = upload.manifest;
  const Digest id = manifest.id();
  if (const std::optional<Manifest> earlier = services.store.read_intact(id)) manifest.name = earlier->name;
  const MappedModel model = open_upload(services, upload);
  Response response = answer_about(services, operation, model, request);
  manifest.format = model.open->model().format;
  manifest.stored_at = std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
  if (services.store.publish(manifest, upload.staged)) {
    services.library.adopt(id, model);
    response.status = 201;
  }
  response.headers.emplace_back("Location", "/v1/models/" + id.hex());
  return response;
}

Digest requested_blob(const Call& call) {
  const std::optional<Digest> digest = Digest::parse(call.placeholder("sha256"));
  if (!digest) fail(Failure::BadRequest, "a blob is named by its SHA-256, as 64 hex digits");
  return *digest;
}

}  // namespace

Response upload_model(Call& call) {
  const Operation operation = upload_operation("stats");
  const std::shared_ptr<Upload> upload = receive_for(operation, call, Fate::Stored);
  return call.finish_with([&services = call.services, operation, upload, text = wants_text(call.request())](Job& job) {
    return store_upload(services, operation, *upload,
                        {.job = job, .parameters = upload->parameters, .wants_text = text});
  });
}

Response check_upload(Call& call) {
  const Operation operation = upload_operation("check");
  const std::shared_ptr<Upload> upload = receive_for(operation, call, Fate::Discarded);
  const auto model = std::make_shared<MappedModel>();
  call.exchange.leftovers = model;  // The last to hold the files, whose pages take longer to free than to check.
  return call.finish_with(
      [&services = call.services, operation, upload, model, text = wants_text(call.request())](Job& job) {
        *model = open_upload(services, *upload);
        return answer_about(services, operation, *model,
                            {.job = job, .parameters = upload->parameters, .wants_text = text});
      });
}

Response put_blob(Call& call) {
  const Digest expected = requested_blob(call);
  admit_upload(call);
  IncomingFile file(call.services.store, call.services.options.read.limits, Fate::Stored);
  read_upload_body(call, [&](std::string_view run) { file.append(run); });
  auto [blob, measured] = file.finish();
  if (blob.sha256 != expected) {
    fail(Failure::BadRequest, "the {} bytes that arrived have the SHA-256 {}, not {}: nothing was stored", file.size(),
         blob.sha256.hex(), expected.hex());
  }
  Response response = json_response(to_json(Value::Map{{"sha256", expected.hex()}, {"bytes", file.size()}}));
  if (call.services.store.publish_blob(blob)) response.status = 201;
  save_measured(call.services.store, expected, measured);
  response.headers.emplace_back("Location", "/v1/blobs/" + expected.hex());
  return response;
}

Response head_blob(Call& call) {
  const Digest digest = requested_blob(call);
  if (!stamp_of(call.services.store.blob_path(digest))) fail(Failure::NotFound, "there is no blob {}", digest.hex());
  return {};
}

}  // namespace weighbridge
