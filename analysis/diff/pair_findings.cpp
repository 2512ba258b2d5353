#include "analysis/diff/pair_findings.h"

#include <cmath>

#include <fmt/format.h>

#include "analysis/diff/naming.h"
#include "analysis/diff/pairing.h"
#include "analysis/diff/sample.h"
#include "analysis/diff/transforms.h"
#include "analysis/reader.h"
#include "analysis/slice.h"
#include "analysis/statistics.h"
#include "decoders/roles.h"

namespace weighbridge::diff {
namespace {

// Rounding to nearest leaves at most 0.29.
constexpr double kPlainRoundingSteps = 0.35;
constexpr std::uint64_t kShortestBias = 8;
constexpr std::uint64_t kFewestForGain = 1024;
constexpr double kMostGainError = 0.05;
constexpr double kCoarseDb = 25;
constexpr Exact kFewestCodes = 12;  // 4-bit codes are often kept in bytes.

double value_at(const Side& side, std::uint64_t position) {
  double value = 0;
  read_values(*side.values, position, 1, &value);
  return value;
}

Finding at_position(Finding finding, const Pair& pair, std::uint64_t offset, std::uint64_t count) {
  finding.count = count;
  if (pair.a.section) return finding;
  finding.position = position_in(pair.aligned.shape, offset);
  finding.offset = offset;
  return finding;
}

std::string types_of(const Pair& pair) {
  const std::string& a = pair.a.tensor->dtype;
  return a == pair.b.tensor->dtype ? a + " explains" : fmt::format("{} and {} explain", a, pair.b.tensor->dtype);
}

Finding nonfinite_finding(const Pair& pair) {
  const std::uint64_t position = *pair.measured->first_nonfinite_change;
  const std::uint64_t count = pair.measured->error.nonfinite_changed;
  const double a = value_at(pair.aligned.a, position);
  const double b = value_at(pair.aligned.b, position);
  const std::string cause = std::isinf(b) && std::isfinite(a)
                                ? fmt::format(": probably an overflow of {} to infinity", pair.b.tensor->dtype)
                                : "";
  std::string message =
      fmt::format("{} changed to or from NaN or an infinity. The first is {:.6g} in A and {:.6g} in B{}.",
                  count == 1 ? "1 value" : fmt::format("{} values", count), a, b, cause);
  return at_position(finding_about(pair, "nonfinite", Severity::Error, std::move(message)), pair, position, count);
}

// "row 5" or "column 5" of a matrix, and otherwise "channel [5,:,:]".
std::string channel_name(const std::string& slice) {
  const std::size_t comma = slice.find(',');
  if (comma != slice.rfind(',') || comma == std::string::npos) return fmt::format("channel [{}]", slice);
  return slice.starts_with(':') ? "column " + slice.substr(comma + 1) : "row " + slice.substr(0, comma);
}

Comparison worst_channel_error(const Pair& pair) {
  const UnexplainedChannels& channels = pair.measured->channels;
  const auto channel_of = [&](const Side& side) {
    return views::strided(side.values, channels.first, {channels.length}, {static_cast<std::int64_t>(channels.stride)},
                          "a channel");
  };
  const ViewPtr b = channel_of(pair.aligned.b);
  TileReader<double> of_b(*b, 0, channels.length);
  Comparison error;
  for_each_tile<double>(*channel_of(pair.aligned.a), 0, channels.length, [&](std::span<const double> a, std::uint64_t) {
    error.merge(compare(a.data(), of_b.next().data(), a.size()));
  });
  return error;
}

Finding channel_finding(const Pair& pair, Severity severity) {
  const UnexplainedChannels& channels = pair.measured->channels;
  const Comparison error = worst_channel_error(pair);
  const std::string in_a = channel_name(worst_channel_slice(pair, Which::A));
  const std::string in_b = channel_name(worst_channel_slice(pair, Which::B));
  const std::string fault =
      error.b_squares == 0   ? "is all zero in B but not in A: it was probably zeroed or never written"
      : error.a_squares == 0 ? "is all zero in A but not in B"
                             : fmt::format("has an SQNR of {:.1f} dB, less than {}", error.sqnr_db(), types_of(pair));
  std::string message = fmt::format("Its {}{} {}.", in_a, in_a == in_b ? "" : fmt::format(" ({} in B)", in_b), fault);
  if (channels.count > 1)
    message += fmt::format(" That is the worst of {} such, out of {}.", channels.count, channels.total);
  return at_position(finding_about(pair, "channel-error", severity, std::move(message)), pair, channels.first,
                     channels.count);
}

Finding error_finding(const Pair& pair, Severity severity, std::string_view rule, std::string_view limit) {
  const Comparison& error = pair.measured->error;
  const std::string_view cause =
      pair.matched_by == MatchedBy::Tied ? " One side has no output head of its own, so its embedding stands in."
      : error.b_squares == 0             ? " It is all zero in B."
      : error.finite >= 32 && std::abs(error.cosine()) < 0.5 ? " The two sides have little or nothing in common."
                                                             : "";
  std::string message = fmt::format("Its SQNR is {:.1f} dB, {}. The largest error is {:.4g}.{}", error.sqnr_db(), limit,
                                    static_cast<double>(error.max_error), cause);
  return at_position(finding_about(pair, rule, severity, std::move(message)), pair, pair.measured->max_error_at,
                     error.changed);
}

// Exporters number a graph's constants afresh, and clamp masks and epsilons to what a narrower type holds.
bool may_change(const Model& a, const Pair& pair) {
  const Tensor& tensor = *pair.a.tensor;
  if (is_layer_weight(a, tensor) || (tensor.used_by.empty() && tensor.values->integral)) return false;
  const Comparison& error = pair.measured->error;
  const Exact mean_square = error.a_squares / static_cast<Exact>(error.finite);
  const bool is_extreme = !tensor.values->integral && (mean_square > 1e7 || mean_square < 1e-13);
  return is_extreme || (tensor.values->integral && is_anonymous(tensor.name));
}

bool is_weight_matrix(const Model& a, const Pair& pair) {
  return squeezed(pair.aligned.shape).size() > 1 && is_layer_weight(a, *pair.a.tensor);
}

// Biases that training left near zero underflow in correct conversions too.
std::optional<Finding> underflow(const Model& a, const Pair& pair) {
  const Comparison& error = pair.measured->error;
  if (error.b_squares != 0 || error.a_squares == 0) return std::nullopt;
  return finding_about(pair, "underflow", is_weight_matrix(a, pair) ? Severity::Error : Severity::Warning,
                       fmt::format("It is all zero in B: its values, of up to {:.3g}, are too small for B's {}.",
                                   static_cast<double>(error.max_error), pair.b.tensor->dtype));
}

// A scale that is far too large explains the error that it causes.
std::optional<Finding> coarse_scale(const Model& a, const Pair& pair) {
  const Tensor& tensor = *pair.b.tensor;
  const auto* scaled = tensor.values->as<View::Affine>();
  const View& codes = scaled != nullptr ? *scaled->codes : *tensor.values;
  const double sqnr_db = pair.measured->error.sqnr_db();
  if (sqnr_db > kCoarseDb || !codes.integral || !mentions(tensor.dtype, {"int8", "int16"}) || pair.b.section ||
      !is_weight_matrix(a, pair))
    return std::nullopt;
  const Moments moments = measure_range(codes, 0, codes.count);
  if (moments.max - moments.min >= kFewestCodes) return std::nullopt;
  return finding_about(
      pair, "coarse-scale", Severity::Error,
      fmt::format("Its {} codes in B only go from {:.0f} to {:.0f}, which leaves an SQNR of {:.1f} dB: "
                  "the scale is probably far too large.",
                  tensor.dtype, moments.min, moments.max, sqnr_db));
}

// Coarse steps may hide a factor. Rounding leaves B's slope on A at 1, and a least-squares fit that of A on B.
std::optional<Finding> hidden_gain(const Model& a, const Pair& pair) {
  const Comparison& error = pair.measured->error;
  if (error.finite < kFewestForGain || error.changed == 0 || error.products <= 0) return std::nullopt;
  const Exact standard_error = std::sqrt(error.error_squares / error.a_squares / static_cast<Exact>(error.finite));
  const Exact most =
      1 + kMostGainError + 6 * standard_error + pair.aligned.a.precision.relative + pair.aligned.b.precision.relative;
  if (error.products <= most * std::min(error.a_squares, error.b_squares) || !is_weight_matrix(a, pair))
    return std::nullopt;
  return finding_about(pair, "scaled", Severity::Error,
                       fmt::format("Its values in B are {:.3g} times those in A, which rounding does not account for.",
                                   error.products / error.a_squares));
}

// TOSA and compiled xmodels keep no scale with their integers. Elsewhere it may be under a name that we do not know.
std::optional<Finding> lost_scale(const Model& b, const Pair& pair) {
  if (unscaled_side(pair) != Which::B || !pair.adjustment.scales() || b.format == "tosa" || b.format == "xmodel")
    return std::nullopt;
  if (squeezed(pair.aligned.shape).size() < 2) return std::nullopt;  // A bias has its weight's scale.
  return finding_about(pair, "lost-scale", Severity::Warning,
                       fmt::format("It fits only after \"{}\", and B has no known scale for it: it may have been lost.",
                                   pair.transform()));
}

std::optional<Finding> poor_rounding(const Pair& pair) {
  const std::optional<ErrorInSteps> steps = error_in_steps(pair);
  if (!steps || pair.measured->error.finite < kTileValues || steps->rms <= kPlainRoundingSteps) return std::nullopt;
  // ggml's quantizers search for their scales, and two grids or a coarse float add errors of their own.
  const Precision& other = pair.side(opposite(steps->side)).precision;
  const Tensor& quantized = *pair.operand(steps->side).tensor;
  if (other.steps || other.relative > 0x1p-10 || quantized.values->as<View::Packed>() != nullptr) return std::nullopt;
  return finding_about(
      pair, "rounding", Severity::Warning,
      fmt::format("Its error is {:.2f} of a step, where rounding to nearest leaves 0.29: values were clipped, "
                  "cut, or tuned as GPTQ does.",
                  steps->rms));
}

// The first of what may be wrong with a pair although its types explain its error.
std::optional<Finding> explained_fault(const Model& a, const Model& b, const Pair& pair) {
  if (auto finding = underflow(a, pair)) return finding;
  if (auto finding = coarse_scale(a, pair)) return finding;
  if (auto finding = hidden_gain(a, pair)) return finding;
  if (auto finding = lost_scale(b, pair)) return finding;
  return poor_rounding(pair);
}

}  // namespace

Finding finding_about(const Pair& pair, std::string_view rule, Severity severity, std::string message) {
  const bool is_named_alike = !pair.a.section && !pair.b.section && pair.a.tensor->name == pair.b.tensor->name;
  if (!is_named_alike) message += fmt::format(" (Compared with B's {}.)", pair.b.label());
  return {std::string(rule), severity, std::move(message), pair.a.tensor->name, pair.a.index};
}

void add_pair_findings(const Model& a, const Model& b, const Pair& pair, const Thresholds& thresholds,
                       bool has_known_cause, std::vector<Finding>& findings) {
  if (!pair.a.tensor->values || !pair.b.tensor->values) return;
  if (!pair.measured) {
    findings.push_back(finding_about(pair, "shape", Severity::Error,
                                     fmt::format("It is {} in A and {} in B, so its values cannot be compared.",
                                                 to_text(pair.a.tensor->shape), to_text(pair.b.tensor->shape))));
    return;
  }
  const Measurement& measured = *pair.measured;
  if (measured.error.nonfinite_changed > 0) findings.push_back(nonfinite_finding(pair));
  if (has_known_cause || is_placeholder(pair)) return;
  if (thresholds.min_sqnr_db) {
    if (measured.channels.count > 0 && worst_channel_error(pair).b_squares == 0)
      findings.push_back(channel_finding(pair, Severity::Error));
    if (measured.error.sqnr_db() >= *thresholds.min_sqnr_db) return;
    findings.push_back(error_finding(pair, Severity::Error, "min-sqnr",
                                     fmt::format("below the {:g} dB asked for", *thresholds.min_sqnr_db)));
    return;
  }
  if (measured.is_explained()) {
    if (auto finding = explained_fault(a, b, pair)) findings.push_back(std::move(*finding));
    return;
  }
  const Severity severity = may_change(a, pair) ? Severity::Warning : Severity::Error;
  if (measured.channels.stand_out() || measured.is_explained_overall())
    return findings.push_back(channel_finding(pair, severity));
  const std::string limit = measured.allowed_squares == 0 ? fmt::format("and {} no error at all", types_of(pair))
                                                          : fmt::format("where {} no less than {:.1f} dB",
                                                                        types_of(pair), explained_sqnr_db(measured));
  findings.push_back(error_finding(pair, severity, "excess-error", limit));
}

bool is_layer_weight(const Model& model, const Tensor& tensor) {
  if (!is_trained(model, tensor) || tensor.count == 0) return false;
  if (model.graphs.empty() || layer_of(model, tensor) != nullptr) return true;
  if (tensor.used_by.empty() || !tensor.values) return false;
  const std::string& name = own_name(tensor);
  if (mentions(name, {"weight", "bias", "kernel"}) && !is_anonymous(name)) return true;
  // What is added or looked up was learned too, unless it is a mask or a handful of numbers.
  return squeezed(tensor.shape).size() == 1 ? tensor.count >= kShortestBias : Sample(*tensor.values).is_telling();
}

bool is_placeholder(const Pair& pair) {
  return pair.measured && pair.a.tensor->role == Role::Scale &&
         pair.a.tensor->values->integral != pair.b.tensor->values->integral;
}

double explained_sqnr_db(const Measurement& measured) {
  if (measured.allowed_squares == 0) return std::numeric_limits<double>::infinity();
  return static_cast<double>(10 * std::log10(measured.error.a_squares / measured.allowed_squares));
}

std::optional<ErrorInSteps> error_in_steps(const Pair& pair) {
  std::optional<ErrorInSteps> coarsest;
  if (!pair.measured || pair.measured->error.finite == 0) return coarsest;
  for (const Which side : {Which::B, Which::A}) {
    if (pair.side(side).precision.grid != Precision::Grid::Even) continue;
    const StepSums& sums = side == Which::A ? pair.measured->steps_of_a : pair.measured->steps_of_b;
    const double rms = std::sqrt(sums.squares / static_cast<double>(pair.measured->error.finite));
    if (!coarsest || rms < coarsest->rms) coarsest = {side, rms, sums.largest};
  }
  return coarsest;
}

std::string worst_channel_slice(const Pair& pair, Which side) {
  const UnexplainedChannels& channels = pair.measured->channels;
  const Operand& operand = pair.operand(side);
  const auto position_of = [&](std::uint64_t index) {
    const std::uint64_t offset = channels.first + index * channels.stride;
    Shape position = position_in(operand.shape(), side == Which::A ? offset : pair.layout->position_in_b(offset));
    if (operand.section) position[operand.section->axis] += operand.section->first;
    return position;
  };
  const Shape first = position_of(0);
  const Shape last = position_of(channels.length - 1);
  std::vector<std::string> indices;
  for (std::size_t axis = 0; axis < first.size(); ++axis) {
    indices.push_back(first[axis] == last[axis] ? std::to_string(first[axis]) : ":");
  }
  return fmt::format("{}", fmt::join(indices, ","));
}

}  // namespace weighbridge::diff
