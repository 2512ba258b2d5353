#include "api/diff/channel_errors.h"
#include "api/diff/diff_report.h"
#include "api/diff/recent_diffs.h"
#include "api/inspect/channels_response.h"
#include "api/inspect/heatmap_response.h"
#include "api/values/values_response.h"

namespace weighbridge {
namespace {

using Kind = Parameter::Kind;

constexpr std::int64_t kDefaultTextRows = 20;

std::vector<Parameter> with_pairing(std::vector<Parameter> own, const std::vector<Parameter>& shared) {
  own.push_back({"rules", Kind::List, "Pair names by a pattern, such as 'encoder.*.w=blk.*.weight'", "rule"});
  own.push_back({"ignore", Kind::List, "Leave out the tensors whose names match this glob"});
  own.insert(own.end(), shared.begin(), shared.end());
  return own;
}

std::shared_ptr<const diff::Diff> requested_diff(const Request& request) {
  return recent_diff(request, {request.parameters.list("rules"), request.parameters.list("ignore")});
}

diff::Thresholds requested_thresholds(const Parameters& parameters) {
  using Unpaired = diff::Thresholds::Unpaired;
  const std::string_view unpaired = parameters.choice("unpaired", {"weights", "allow", "fail"});
  return {parameters.number("min_sqnr"), unpaired == "allow"  ? Unpaired::Allow
                                         : unpaired == "fail" ? Unpaired::Fail
                                                              : Unpaired::Weights};
}

Response compare_models(const Request& request) {
  const diff::Thresholds thresholds = requested_thresholds(request.parameters);
  const auto limit =
      static_cast<std::size_t>(request.parameters.integer("limit", 0, INT64_MAX).value_or(kDefaultTextRows));
  const auto diff = requested_diff(request);
  const diff::Judgement judgement =
      judge(request.job, request.model->model(), request.other->model(), *diff, thresholds);
  const Verdict verdict{"diff", request.other->identity().name, judgement.passed, judgement.findings};
  const DiffReport report{*request.model, *request.other, *diff, judgement, verdict};
  return verdict_response(
      request, verdict, [&] { return diff_json(request.job, report); },
      [&] { return diff_text(report, request.width, limit); });
}

const diff::Aligned& requested_pair(const Request& request, const diff::Diff& diff) {
  const auto index = static_cast<std::size_t>(*request.parameters.integer("pair", 0, INT64_MAX));
  if (index >= diff.pairs.size())
    fail(Failure::NotFound, "there is no pair {}: this diff has {}", index, diff.pairs.size());
  const diff::Pair& pair = diff.pairs[index];
  if (!pair.measured) {
    fail(Failure::BadRequest, "pair {} has no values to compare: the diff's findings about {:.200} say why", index,
         pair.a.tensor->name);
  }
  return pair.aligned;
}

Array difference_of(const diff::Aligned& pair) {
  return {views::affine(pair.a.values, views::constant(1, pair.a.values->count), pair.b.values), pair.shape};
}

// One side of a pair as it was compared, or the difference of the two.
Array requested_side(const Request& request, const diff::Diff& diff) {
  const diff::Aligned& pair = requested_pair(request, diff);
  const std::string_view side = request.parameters.choice("side", {"difference", "a", "b"});
  return side == "difference" ? difference_of(pair) : Array{(side == "a" ? pair.a : pair.b).values, pair.shape};
}

Response pair_values(const Request& request) {
  const auto diff = requested_diff(request);
  const auto owner = std::make_shared<const std::vector<std::shared_ptr<const void>>>(
      std::vector<std::shared_ptr<const void>>{request.model, request.other, diff});
  const Array array = requested_side(request, *diff);
  return values_response(request, array, fmt::format("pair {}", *request.parameters.text("pair")), owner);
}

Response pair_heatmap(const Request& request) {
  const auto diff = requested_diff(request);
  return heatmap_response(request, requested_side(request, *diff));
}

Response pair_channels(const Request& request) {
  const auto diff = requested_diff(request);
  const diff::Aligned& pair = requested_pair(request, *diff);
  return channel_errors_response(request, {pair.a.values, pair.shape}, difference_of(pair));
}

}  // namespace

std::vector<Operation> diff_operations() {
  constexpr Parameter kSide = {"side", Kind::Text, "difference (A - B), a or b"};
  return {
      {.methods = {"GET", "POST"},
       .path = "/v1/models/{id}/diff/{other}",
       .command = "diff",
       .summary = "Compare two models by value, across formats",
       .parameters = with_pairing(
           {{"min_sqnr", Kind::Text, "Fail a pair below this many dB, whatever its types explain"},
            {"unpaired", Kind::Text, "What fails when only one model has it: weights (of A), allow or fail"},
            {"limit", Kind::Text, "Rows in each list of the text form; 20 by default"}},
           verdict_parameters()),
       .body = Operation::Body::Json,
       .run = compare_models},
      {.methods = {"GET"},
       .path = "/v1/models/{id}/diff/{other}/pairs/{pair}/heatmap.png",
       .command = "diff-heatmap",
       .summary = "A picture of the difference of one pair",
       .parameters = with_pairing({kSide}, heatmap_parameters()),
       .run = pair_heatmap},
      {.methods = {"GET"},
       .path = "/v1/models/{id}/diff/{other}/pairs/{pair}/channels",
       .command = "diff-channels",
       .summary = "The error of one pair in each channel",
       .parameters = with_pairing({}, channels_parameters()),
       .run = pair_channels},
      {.methods = {"GET"},
       .path = "/v1/models/{id}/diff/{other}/pairs/{pair}/values",
       .summary = "The difference of one pair, value by value",
       .parameters = with_pairing({kSide}, values_parameters()),
       .run = pair_values},
  };
}

}  // namespace weighbridge
