#include "api/quantize/survey.h"

#include <numeric>

#include "analysis/names.h"
#include "api/error_json.h"
#include "api/quantize/outcome_cache.h"

namespace weighbridge {
namespace {

constexpr std::size_t kMostSchemes = 64;
constexpr std::size_t kMostOutcomes = 1 << 22;
constexpr std::int64_t kDefaultRows = 10;
constexpr std::size_t kListedGaps = 10;

double bits_each(std::uint64_t bytes, std::uint64_t values) {
  return values == 0 ? 0 : 8 * static_cast<double>(bytes) / static_cast<double>(values);
}

std::vector<Scheme> requested_schemes(const Parameters& parameters, std::span<const std::string_view> fallback) {
  std::vector<std::string> texts = parameters.list("schemes");
  if (parameters.has("schemes") && texts.empty()) {
    fail(Failure::BadRequest, "schemes is empty: name some, such as [\"int8\", \"int4:group=32\"], or leave it out");
  }
  if (texts.empty()) texts.assign(fallback.begin(), fallback.end());
  if (texts.size() > kMostSchemes) {
    fail(Failure::OverLimit, "that is {} schemes, and a request takes at most {}", texts.size(), kMostSchemes);
  }
  std::vector<Scheme> schemes;
  for (const std::string& text : texts) schemes.push_back(parse_scheme(text));
  return schemes;
}

void write_outcome(JsonWriter& json, const Outcome& outcome, std::uint64_t values) {
  json.field("bytes", outcome.bytes).field("bits_per_value", bits_each(outcome.bytes, values));
  write_error_members(json, outcome.error);
  json.field("clipped", outcome.losses.clipped).field("zeroed", outcome.losses.zeroed);
}

std::vector<TextTable::Column> with_outcome_columns(std::vector<TextTable::Column> columns) {
  constexpr auto kNumber = TextTable::Column::Kind::Number;
  columns.insert(columns.end(), {{"size", kNumber, 1},
                                 {"bits", kNumber},
                                 {"SQNR dB", kNumber},
                                 {"rmse", kNumber, 3},
                                 {"max error", kNumber, 4},
                                 {"cosine", kNumber, 6},
                                 {"clipped", kNumber, 2},
                                 {"zeroed", kNumber, 5}});
  return columns;
}

}  // namespace

Survey::Survey(const Request& request, std::span<const std::string_view> fallback)
    : model_(request.model->model()), schemes_(requested_schemes(request.parameters, fallback)) {
  const std::string glob = request.parameters.text("match").value_or("");
  select_weights(glob);
  if (weights() * schemes_.size() > kMostOutcomes) {
    fail(Failure::OverLimit, "{} schemes on {} weights are over {} results: name fewer schemes, or use match",
         schemes_.size(), weights(), kMostOutcomes);
  }
  std::vector<Scheme> unknown;
  for (const Scheme& scheme : schemes_) {
    outcomes_.push_back(recent_outcomes().find({request.model, scheme.text, glob}));
    if (!outcomes_.back()) unknown.push_back(scheme);
  }
  std::vector<const Tensor*> tensors;
  for (std::size_t weight = 0; weight < weights(); ++weight) tensors.push_back(&tensor(weight));
  std::vector<std::vector<Outcome>> measured = measure_schemes(request.job, tensors, unknown);
  for (std::size_t scheme = 0, next = 0; scheme < schemes_.size(); ++scheme) {
    if (outcomes_[scheme]) continue;
    outcomes_[scheme] = std::make_shared<const std::vector<Outcome>>(std::move(measured[next++]));
    recent_outcomes().insert({request.model, schemes_[scheme].text, glob}, outcomes_[scheme]);
  }
}

void Survey::select_weights(const std::string& glob) {
  for (std::size_t index = 0; index < model_.tensors.size(); ++index) {
    const Tensor& tensor = model_.tensors[index];
    if (!glob.empty() && !matches_glob(glob, tensor)) continue;
    // The role of a tensor of unknown type is a guess, so none that is unavailable is passed over in silence.
    if (!tensor.unavailable.empty()) unavailable_.push_back(index);
    if (tensor.role != Role::Weight || !tensor.values) continue;
    indices_.push_back(index);
    values_ += tensor.count;
    stored_bytes_ += tensor.bytes;
  }
  if (!glob.empty() && indices_.empty() && unavailable_.empty()) {
    fail(Failure::BadRequest, "no weight matches \"{:.200}\"; a glob must match the whole name, as *attn* does", glob);
  }
}

double Survey::bits_per_value(std::uint64_t bytes) const { return bits_each(bytes, values_); }

void Survey::write_summary(JsonWriter& json) const {
  json.field("complete", unavailable_.empty() && model_.missing.empty())
      .field("weights", weights())
      .field("values", values_)
      .field("stored_bytes", stored_bytes_)
      .field("missing", model_.missing);
  json.key("unavailable").begin_array();
  for (const std::size_t index : unavailable_) {
    const Tensor& tensor = model_.tensors[index];
    json.begin_object().field("index", index).field("name", tensor.name).field("reason", tensor.unavailable);
    json.end_object();
  }
  json.end_array();
}

void Survey::write_total(JsonWriter& json, const Outcome& total) const { write_outcome(json, total, values_); }

void Survey::write_weight(JsonWriter& json, std::size_t scheme, std::size_t weight) const {
  const Outcome& outcome = outcomes(scheme)[weight];
  json.field("index", indices_[weight]).field("name", tensor(weight).name).field("count", tensor(weight).count);
  write_outcome(json, outcome, tensor(weight).count);
  if (schemes_[scheme].quantizer.rule == Rule::FixPoint) json.field("fix_point", outcome.fix_point);
}

std::string Survey::summary_text() const {
  std::string text = fmt::format("{} weights with {} values, stored in {}\n", grouped_digits(weights()),
                                 grouped_digits(values_), byte_size(stored_bytes_));
  std::vector<std::string> gaps = model_.missing;
  for (const std::size_t index : unavailable_) {
    gaps.push_back(model_.tensors[index].name + ": " + model_.tensors[index].unavailable);
  }
  if (!gaps.empty()) text += fmt::format("INCOMPLETE: {} could not be read, and no figure covers them\n", gaps.size());
  gaps.resize(std::min(gaps.size(), kListedGaps));
  for (const std::string& gap : gaps) text += "  " + printable(gap) + "\n";
  return text;
}

OutcomeTextTable::OutcomeTextTable(std::vector<TextTable::Column> leading)
    : table_(with_outcome_columns(std::move(leading))) {}

void OutcomeTextTable::add_row(std::vector<std::string> leading, const Outcome& outcome, std::uint64_t values) {
  const Comparison& error = outcome.error;
  const std::string warning =
      error.nonfinite_changed == 0 ? "" : fmt::format("({} non-finite) ", grouped_digits(error.nonfinite_changed));
  leading.insert(leading.end(),
                 {byte_size(outcome.bytes), fmt::format("{:.2f}", bits_each(outcome.bytes, values)),
                  fmt::format("{}{:.2f}", warning, error.sqnr_db()), short_number(error.rmse()),
                  short_number(static_cast<double>(error.max_error)), fmt::format("{:.6f}", error.cosine()),
                  grouped_digits(outcome.losses.clipped), grouped_digits(outcome.losses.zeroed)});
  table_.add_row(std::move(leading));
}

std::vector<std::size_t> worst_first(const Request& request, std::span<const Outcome> outcomes) {
  std::vector<std::pair<bool, double>> ranks;
  for (const Outcome& outcome : outcomes) {
    ranks.emplace_back(outcome.error.nonfinite_changed == 0, outcome.error.sqnr_db());
  }
  std::vector<std::size_t> rows(outcomes.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::stable_sort(rows.begin(), rows.end(), [&](std::size_t a, std::size_t b) { return ranks[a] < ranks[b]; });
  rows.resize(
      std::min<std::size_t>(rows.size(), request.parameters.integer("top", 0, INT64_MAX).value_or(kDefaultRows)));
  return rows;
}

}  // namespace weighbridge
