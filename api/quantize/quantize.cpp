#include "api/json_array.h"
#include "api/quantize/handlers.h"
#include "api/quantize/survey.h"

namespace weighbridge {
namespace {

using Kind = TextTable::Column::Kind;

constexpr std::string_view kDefaultSchemes[] = {
    "float16", "int8", "int8:axis=0", "q8_0", "float8_e4m3fn", "int4:group=32", "q4_0", "nf4", "mxfp4",
};

Outcome total_of(std::span<const Outcome> outcomes) {
  Outcome total;
  for (const Outcome& outcome : outcomes) total.merge(outcome);
  return total;
}

std::string survey_json(Job& job, const Survey& survey) {
  JsonWriter json;
  survey.write_summary(json.begin_object());
  json.key("results").begin_array();
  for (std::size_t scheme = 0; scheme < survey.schemes().size(); ++scheme) {
    json.begin_object().field("scheme", survey.schemes()[scheme].text);
    survey.write_total(json, total_of(survey.outcomes(scheme)));
    write_array(json.key("tensors"), job, survey.weights(), [&](JsonWriter& item, std::size_t weight) {
      survey.write_weight(item.begin_object(), scheme, weight);
      item.end_object();
    });
    json.end_object();
  }
  return json.end_array().end_object().take();
}

std::string worst_tensors_text(const Request& request, const Survey& survey, std::size_t scheme) {
  const std::vector<std::size_t> worst = worst_first(request, survey.outcomes(scheme));
  if (worst.empty()) return "";
  OutcomeTextTable table({{"tensor", Kind::Name}});
  for (const std::size_t weight : worst) {
    table.add_row({survey.tensor(weight).name}, survey.outcomes(scheme)[weight], survey.tensor(weight).count);
  }
  return fmt::format("\n{}: the worst {} of {}\n{}", printable(survey.schemes()[scheme].text), worst.size(),
                     grouped_digits(survey.weights()), table.render(request.width));
}

std::string survey_text(const Request& request, const Survey& survey) {
  OutcomeTextTable totals({{"scheme", Kind::Text}});
  std::string details;
  for (std::size_t scheme = 0; scheme < survey.schemes().size(); ++scheme) {
    totals.add_row({survey.schemes()[scheme].text}, total_of(survey.outcomes(scheme)), survey.values());
    details += worst_tensors_text(request, survey, scheme);
  }
  return survey.summary_text() + "\n" + totals.render(request.width) + details;
}

}  // namespace

Response run_quantize(const Request& request) {
  const Survey survey(request, kDefaultSchemes);
  return request.wants_text ? text_response(survey_text(request, survey))
                            : json_response(survey_json(request.job, survey));
}

}  // namespace weighbridge
