#include "api/diff/channel_errors.h"

#include <cmath>

#include "analysis/channels.h"
#include "api/inspect/channels_response.h"
#include "api/json_writer.h"
#include "api/text.h"

namespace weighbridge {
namespace {

// A list for each measure, with nothing for a channel that has no finite difference.
using Measure = std::vector<std::optional<double>>;
struct ChannelErrors {
  Measure rmse, max_error, sqnr_db;
};

ChannelErrors errors_of(const std::vector<Moments>& signals, const std::vector<Moments>& differences) {
  const Measure nothing(signals.size());
  ChannelErrors errors{nothing, nothing, nothing};
  for (std::size_t index = 0; index < signals.size(); ++index) {
    if (differences[index].finite == 0) continue;
    const double rmse = differences[index].rms();
    errors.rmse[index] = rmse;
    errors.max_error[index] = differences[index].largest_magnitude();
    errors.sqnr_db[index] = rmse == 0 ? HUGE_VAL : 20 * std::log10(signals[index].rms() / rmse);
  }
  return errors;
}

std::string errors_text(const ChannelErrors& errors, std::size_t width) {
  constexpr auto kNumber = TextTable::Column::Kind::Number;
  TextTable table({{"channel", kNumber}, {"SQNR dB", kNumber}, {"rmse", kNumber}, {"max error", kNumber}});
  for (std::size_t index = 0; index < errors.rmse.size(); ++index) {
    table.add_row({std::to_string(index), fmt::format("{:.1f}", errors.sqnr_db[index].value_or(NAN)),
                   short_number(errors.rmse[index].value_or(NAN)),
                   short_number(errors.max_error[index].value_or(NAN))});
  }
  return table.render(width);
}

}  // namespace

Response channel_errors_response(const Request& request, const Array& original, const Array& difference) {
  const std::string slice(request.parameters.text("slice").value_or(""));
  const Array part = sliced(difference, slice);
  const std::size_t axis = requested_channel_axis(request.parameters, part.shape);
  const ChannelErrors errors = errors_of(measure_channels(request.job, sliced(original, slice), axis),
                                         measure_channels(request.job, part, axis));
  if (request.wants_text) return text_response(errors_text(errors, request.width));
  JsonWriter json;
  json.begin_object().field("axis", axis).field("channels", part.shape[axis]);
  json.field("rmse", errors.rmse).field("max_error", errors.max_error).field("sqnr_db", errors.sqnr_db);
  return json_response(json.end_object().take());
}

}  // namespace weighbridge
