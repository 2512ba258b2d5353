// The routes that list and delete models.

#include <ctime>

#include "api/json_writer.h"
#include "api/text.h"
#include "server/service/call.h"
#include "server/service/encoding.h"
#include "server/service/handlers.h"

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
  for (const auto& [open, backing] : services.library.in_place().current()) {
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

}  // namespace weighbridge
