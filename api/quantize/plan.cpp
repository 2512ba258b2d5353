#include "analysis/quantize/plan.h"

#include <cmath>

#include "api/json_array.h"
#include "api/quantize/handlers.h"
#include "api/quantize/survey.h"

namespace weighbridge {
namespace {

using Kind = TextTable::Column::Kind;

// About every half bit from 2.5 to 8.5 a value, then the two casts.
constexpr std::string_view kDefaultCandidates[] = {
    "uint2:group=32,scale=float16",
    "uint3:group=128,scale=float16",
    "uint3:group=32,scale=float16",
    "uint4:group=128,scale=float16",
    "q4_0",
    "nf4",
    "uint4:group=32,scale=float16",
    "uint5:group=128,scale=float16",
    "uint5:group=32,scale=float16",
    "uint6:group=32,scale=float16",
    "int8:axis=0",
    "q8_0",
    "float16",
    "bfloat16",
};

// As it was given: bits become bytes once the weights are counted.
struct GivenBudget {
  std::string_view name;
  double amount;
};

GivenBudget given_budget(const Parameters& parameters) {
  std::vector<GivenBudget> given;
  for (const std::string_view name : {"max_bytes", "bits_per_value", "min_sqnr_db"}) {
    if (const auto amount = parameters.number(name)) given.push_back({name, *amount});
  }
  if (given.size() != 1) {
    fail(Failure::BadRequest,
         "a plan needs exactly one budget: max_bytes, bits_per_value or min_sqnr_db (--bytes, --bits or --sqnr)");
  }
  if (given[0].amount < 0)
    fail(Failure::BadRequest, "{} is {}, but cannot be negative", given[0].name, given[0].amount);
  return given[0];
}

Budget budget_of(const GivenBudget& given, std::uint64_t values) {
  if (given.name == "min_sqnr_db") return {Budget::Kind::LeastSqnr, given.amount};
  const double bytes = given.name == "max_bytes" ? given.amount : given.amount * static_cast<double>(values) / 8;
  return {Budget::Kind::MostBytes, std::floor(std::min(bytes, 0x1p53))};
}

// Biases and gains matter far beyond their share of the error. Where they are next to nothing of the size, the default
// plan leaves them 8 bits or more.
Advice advice_for(const Request& request, const Survey& survey) {
  const auto is_vector = [&survey](std::size_t weight) { return survey.tensor(weight).shape.size() < 2; };
  std::uint64_t vector_values = 0;
  for (std::size_t weight = 0; weight < survey.weights(); ++weight) {
    if (is_vector(weight)) vector_values += survey.tensor(weight).count;
  }
  const bool spares_vectors = !request.parameters.has("schemes") && vector_values <= survey.values() / 100;
  return [&survey, is_vector, spares_vectors](std::size_t scheme, std::size_t weight) {
    return !spares_vectors || !is_vector(weight) || survey.schemes()[scheme].bits >= 8;
  };
}

// The weights that got one scheme.
struct Share {
  std::size_t weights = 0;
  std::uint64_t values = 0;
  Outcome total;
};

std::vector<Share> shares_of(const Survey& survey, const Assignment& assignment) {
  std::vector<Share> shares(survey.schemes().size());
  for (std::size_t weight = 0; weight < survey.weights(); ++weight) {
    Share& share = shares[assignment.schemes[weight]];
    ++share.weights;
    share.values += survey.tensor(weight).count;
    share.total.merge(survey.outcomes(assignment.schemes[weight])[weight]);
  }
  return shares;
}

const std::string& only_scheme(const Survey& survey, const Assignment& single) {
  return survey.schemes()[single.schemes.empty() ? 0 : single.schemes.front()].text;
}

void write_assignment(JsonWriter& json, const Survey& survey, const Assignment& assignment) {
  survey.write_total(json, assignment.total);
  json.field("relative_error", std::sqrt(assignment.relative_squares));
}

void write_shares(JsonWriter& json, const Survey& survey, const Assignment& chosen) {
  const std::vector<Share> shares = shares_of(survey, chosen);
  json.begin_array();
  for (std::size_t scheme = 0; scheme < shares.size(); ++scheme) {
    json.begin_object().field("scheme", survey.schemes()[scheme].text).field("weights", shares[scheme].weights);
    json.field("values", shares[scheme].values).field("bytes", shares[scheme].total.bytes).end_object();
  }
  json.end_array();
}

std::string plan_json(Job& job, const Survey& survey, const Plan& plan) {
  JsonWriter json;
  survey.write_summary(json.begin_object());
  write_assignment(json, survey, plan.chosen);
  json.key("best_single");
  if (plan.best_single) {
    json.begin_object().field("scheme", only_scheme(survey, *plan.best_single));
    write_assignment(json, survey, *plan.best_single);
    json.end_object();
  } else {
    json.null();
  }
  write_shares(json.key("schemes"), survey, plan.chosen);
  json.key("frontier").begin_array();
  for (const FrontierPoint& point : plan.frontier) {
    json.begin_object().field("bytes", point.bytes).field("bits_per_value", survey.bits_per_value(point.bytes));
    json.field("sqnr_db", point.sqnr_db).field("relative_error", std::sqrt(point.relative_squares)).end_object();
  }
  write_array(json.end_array().key("tensors"), job, survey.weights(), [&](JsonWriter& item, std::size_t weight) {
    const std::uint32_t scheme = plan.chosen.schemes[weight];
    survey.write_weight(item.begin_object(), scheme, weight);
    item.field("scheme", survey.schemes()[scheme].text).end_object();
  });
  return json.end_object().take();
}

std::string totals_text(const Survey& survey, const Plan& plan, std::size_t width) {
  OutcomeTextTable table({{"", Kind::Text}, {"weights", Kind::Number}});
  table.add_row({"plan", grouped_digits(survey.weights())}, plan.chosen.total, survey.values());
  const std::vector<Share> shares = shares_of(survey, plan.chosen);
  for (std::size_t scheme = 0; scheme < shares.size(); ++scheme) {
    if (shares[scheme].weights == 0) continue;
    table.add_row({"  " + survey.schemes()[scheme].text, grouped_digits(shares[scheme].weights)}, shares[scheme].total,
                  shares[scheme].values);
  }
  if (!plan.best_single) return table.render(width) + "No single scheme meets this budget.\n";
  table.add_row({"only " + only_scheme(survey, *plan.best_single), grouped_digits(survey.weights())},
                plan.best_single->total, survey.values());
  return table.render(width);
}

std::string plan_text(const Request& request, const Survey& survey, const Plan& plan) {
  std::vector<Outcome> outcomes;
  for (std::size_t weight = 0; weight < survey.weights(); ++weight) {
    outcomes.push_back(survey.outcomes(plan.chosen.schemes[weight])[weight]);
  }
  const std::vector<std::size_t> worst = worst_first(request, outcomes);
  OutcomeTextTable table({{"tensor", Kind::Name}, {"scheme", Kind::Text}});
  for (const std::size_t weight : worst) {
    table.add_row({survey.tensor(weight).name, survey.schemes()[plan.chosen.schemes[weight]].text}, outcomes[weight],
                  survey.tensor(weight).count);
  }
  std::string text = survey.summary_text() + "\n" + totals_text(survey, plan, request.width);
  if (!worst.empty()) {
    text += fmt::format("\nThe worst {} of {}\n{}", worst.size(), grouped_digits(survey.weights()),
                        table.render(request.width));
  }
  return text + "\nWeight error is not accuracy: evaluate the quantized model before you ship it.\n";
}

}  // namespace

Response run_plan(const Request& request) {
  const GivenBudget given = given_budget(request.parameters);
  const bool is_by_model = request.parameters.choice("objective", {"model", "tensors"}) == "model";
  const Survey survey(request, kDefaultCandidates);
  OutcomeTable outcomes;
  for (std::size_t scheme = 0; scheme < survey.schemes().size(); ++scheme) outcomes.push_back(survey.outcomes(scheme));
  const Plan plan = make_plan(request.job, outcomes, budget_of(given, survey.values()),
                              is_by_model ? Objective::Model : Objective::Tensors, advice_for(request, survey));
  return request.wants_text ? text_response(plan_text(request, survey, plan))
                            : json_response(plan_json(request.job, survey, plan));
}

}  // namespace weighbridge
