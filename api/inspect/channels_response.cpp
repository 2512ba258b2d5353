#include "api/inspect/channels_response.h"

#include "analysis/channels.h"
#include "analysis/task_graph.h"
#include "api/report/tensor_json.h"
#include "api/text.h"

namespace weighbridge {
namespace {

constexpr std::uint64_t kMostChannels = 1 << 20;

struct Statistic {
  std::string_view name;
  bool needs_finite_values;
  void (*write)(JsonWriter& json, const View& view, const Moments& moments);
};

constexpr Statistic kStatistics[] = {
    {"min", true, [](JsonWriter& json, const View& view, const Moments& of) { write_element(json, view, of.min + 0); }},
    {"max", true, [](JsonWriter& json, const View& view, const Moments& of) { write_element(json, view, of.max + 0); }},
    {"mean", true, [](JsonWriter& json, const View&, const Moments& of) { json.value(of.mean()); }},
    {"std", true, [](JsonWriter& json, const View&, const Moments& of) { json.value(of.std()); }},
    {"rms", true, [](JsonWriter& json, const View&, const Moments& of) { json.value(of.rms()); }},
    {"zeros", false, [](JsonWriter& json, const View&, const Moments& of) { json.value(of.zeros); }},
    {"nan", false, [](JsonWriter& json, const View&, const Moments& of) { json.value(of.nan); }},
    {"inf", false, [](JsonWriter& json, const View&, const Moments& of) { json.value(of.inf); }},
};

std::string channels_json(Job& job, const View& view, std::size_t axis, const std::vector<Moments>& channels) {
  std::string lists[std::size(kStatistics)];
  run_in_parallel(job, std::size(kStatistics), [&](std::size_t index) {
    const Statistic& statistic = kStatistics[index];
    JsonWriter list;
    list.begin_array();
    for (const Moments& moments : channels) {
      statistic.needs_finite_values&& moments.finite == 0 ? void(list.null()) : statistic.write(list, view, moments);
    }
    lists[index] = list.end_array().take();
  });
  JsonWriter json;
  json.begin_object().field("axis", axis).field("channels", channels.size());
  json.field("values_per_channel", channels.empty() ? 0 : channels.front().count());
  for (std::size_t index = 0; index < std::size(kStatistics); ++index)
    json.key(kStatistics[index].name).raw(lists[index]);
  return json.end_object().take();
}

std::string channels_text(const View& view, const std::vector<Moments>& channels, std::size_t width) {
  std::vector<TextTable::Column> columns;
  for (const char* title : {"channel", "min", "max", "mean", "std", "zeros", "nan", "inf"}) {
    columns.push_back({title, TextTable::Column::Kind::Number});
  }
  TextTable table(std::move(columns));
  for (std::size_t index = 0; index < channels.size(); ++index) {
    const Moments& moments = channels[index];
    std::vector<std::string> row = statistics_cells(view, moments);
    row.insert(row.begin(), std::to_string(index));
    row.insert(row.end(), {grouped_digits(moments.zeros), grouped_digits(moments.nan), grouped_digits(moments.inf)});
    table.add_row(std::move(row));
  }
  return table.render(width);
}

}  // namespace

std::vector<Parameter> channels_parameters() {
  return {{"axis", Parameter::Kind::Text, "0 by default; -1 is the last"},
          {"slice", Parameter::Kind::Text, "Only this part, in NumPy's basic indexing"}};
}

std::size_t requested_channel_axis(const Parameters& parameters, const Shape& shape) {
  const auto rank = static_cast<std::int64_t>(shape.size());
  if (rank == 0) fail(Failure::BadRequest, "a scalar has no axis to take channels along");
  const auto axis = static_cast<std::size_t>((parameters.integer("axis", -rank, rank - 1).value_or(0) + rank) % rank);
  if (shape[axis] > kMostChannels) {
    fail(Failure::OverLimit, "axis {} has {} channels, and the limit is {}: take a slice", axis, shape[axis],
         kMostChannels);
  }
  return axis;
}

Response channels_response(const Request& request, const Array& whole) {
  const Array array = sliced(whole, request.parameters.text("slice").value_or(""));
  const std::size_t axis = requested_channel_axis(request.parameters, array.shape);
  const std::vector<Moments> channels = measure_channels(request.job, array, axis);
  return request.wants_text ? text_response(channels_text(*array.values, channels, request.width))
                            : json_response(channels_json(request.job, *array.values, axis, channels));
}

}  // namespace weighbridge
