#include <algorithm>

#include "analysis/diff/changes.h"
#include "analysis/slice.h"
#include "api/diff/diff_report.h"
#include "api/error_json.h"
#include "api/json_array.h"

namespace weighbridge {
namespace {

using diff::Pair;
using diff::Which;

std::optional<std::string> unless_empty(std::string text) {
  return text.empty() ? std::nullopt : std::optional(std::move(text));
}

std::string_view side_name(Which side) { return side == Which::A ? "a" : "b"; }

void write_scale(JsonWriter& json, const diff::Adjustment& adjustment) {
  if (!adjustment.scales()) return void(json.null());
  const auto [least, most] = std::minmax_element(adjustment.factors.begin(), adjustment.factors.end());
  json.begin_object().field("side", side_name(adjustment.side)).field("axis", adjustment.axis);
  json.field("min", *least).field("max", *most).end_object();
}

void write_steps(JsonWriter& json, const std::optional<diff::ErrorInSteps>& steps) {
  if (!steps) return void(json.null());
  json.begin_object()
      .field("side", side_name(steps->side))
      .field("rms", steps->rms)
      .field("max", steps->largest)
      .end_object();
}

void write_worst_channel(JsonWriter& json, const Pair& pair) {
  const diff::UnexplainedChannels& channels = pair.measured->channels;
  if (channels.count == 0) return void(json.null());
  json.begin_object().field("a", worst_channel_slice(pair, Which::A)).field("b", worst_channel_slice(pair, Which::B));
  json.field("count", channels.count).field("total", channels.total).end_object();
}

void write_measurement(JsonWriter& json, const Pair& pair) {
  if (!pair.measured) {
    for (const char* name : {"rmse", "max_error", "sqnr_db", "cosine", "nonfinite_changed", "shape", "max_error_at",
                             "changed", "explained_sqnr_db", "steps", "worst_channel"}) {
      json.key(name).null();
    }
    return;
  }
  const Comparison& error = pair.measured->error;
  write_error_members(json, error);
  json.field("shape", pair.aligned.shape).key("max_error_at");
  error.changed == 0 ? json.null() : json.value(position_in(pair.aligned.shape, pair.measured->max_error_at));
  const auto changed = static_cast<double>(error.changed + error.nonfinite_changed);
  json.field("changed", changed == 0 ? 0 : changed / static_cast<double>(pair.a.count()));
  json.field("explained_sqnr_db", static_cast<float>(explained_sqnr_db(*pair.measured)));
  write_steps(json.key("steps"), error_in_steps(pair));
  write_worst_channel(json.key("worst_channel"), pair);
}

void write_pair(JsonWriter& json, const Pair& pair, std::size_t index, bool fails) {
  const Tensor& a = *pair.a.tensor;
  const Tensor& b = *pair.b.tensor;
  json.begin_object().field("index", index).field("a", a.name).field("b", b.name);
  json.field("a_index", pair.a.index)
      .field("b_index", pair.b.index)
      .field("a_dtype", a.dtype)
      .field("b_dtype", b.dtype);
  json.field("a_shape", a.shape).field("b_shape", b.shape);
  json.field("a_part", unless_empty(pair.a.slice())).field("b_part", unless_empty(pair.b.slice()));
  json.field("matched_by", matched_by_name(pair.matched_by)).field("transform", unless_empty(pair.transform()));
  write_scale(json.key("scale"), pair.adjustment);
  json.field("passed", !fails).field("identical", pair.is_identical());
  write_measurement(json, pair);
  json.end_object();
}

void write_model(JsonWriter& json, const OpenModel& model) {
  json.begin_object().field("id", unless_empty(model.identity().id)).field("name", model.identity().name);
  json.field("format", model.model().format).end_object();
}

void write_unpaired(JsonWriter& json, const std::string& name, const Model& model,
                    const std::vector<diff::Unpaired>& all) {
  json.key(name).begin_array();
  for (const diff::Unpaired& unpaired : all) json.value(model.tensors[unpaired.index].name);
  json.end_array().key(name + "_indices").begin_array();
  for (const diff::Unpaired& unpaired : all) json.value(unpaired.index);
  json.end_array();
}

void write_changes(JsonWriter& json, std::string_view label, const std::vector<diff::Change>& changes) {
  json.begin_array();
  for (const diff::Change& change : changes) {
    json.begin_object().field(label, change.name).field("a", change.a).field("b", change.b).end_object();
  }
  json.end_array();
}

}  // namespace

std::string_view matched_by_name(diff::MatchedBy matched_by) {
  constexpr std::string_view kNames[] = {"rule", "name", "name_map", "graph", "content", "tied"};
  return kNames[static_cast<std::size_t>(matched_by)];
}

std::string diff_json(Job& job, const DiffReport& report) {
  const diff::Judgement& judgement = report.judgement;
  JsonWriter json;
  write_verdict(json.begin_object(), report.verdict);
  json.field("summary", judgement.summary).field("identical", judgement.is_identical);
  write_model(json.key("a"), report.a);
  write_model(json.key("b"), report.b);
  json.key("totals")
      .begin_object()
      .field("pairs", report.diff.pairs.size())
      .field("identical", judgement.identical_pairs);
  json.field("failed", judgement.failed_pairs).field("values", judgement.overall.finite);
  write_error_members(json, judgement.overall);
  write_array(json.end_object().key("pairs"), job, judgement.worst_first.size(),
              [&](JsonWriter& item, std::size_t place) {
                const std::size_t index = judgement.worst_first[place];
                write_pair(item, report.diff.pairs[index], index, judgement.pair_fails[index]);
              });
  write_unpaired(json, "only_a", report.a.model(), report.diff.only_a);
  write_unpaired(json, "only_b", report.b.model(), report.diff.only_b);
  write_changes(json.key("metadata"), "key", diff::metadata_changes(report.a.model(), report.b.model()));
  write_changes(json.key("operators"), "type", diff::operator_changes(report.a.model(), report.b.model()));
  return json.end_object().take();
}

}  // namespace weighbridge
