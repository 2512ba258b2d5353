#include "analysis/check/tensor_rules.h"

#include <cmath>

#include <fmt/format.h>

#include "analysis/channels.h"
#include "analysis/check/locate.h"
#include "analysis/statistics.h"

namespace weighbridge {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kLargestFinite = std::numeric_limits<double>::max();
constexpr double kLargestFloat16 = 65504;
constexpr double kInt32Limit = 2147483647;
constexpr std::uint64_t kFewestForPercentile = 16;
constexpr std::uint64_t kMostChannels = 300'000;  // More than any vocabulary has.
constexpr std::size_t kChannelsNamed = 8;

std::string values_text(std::uint64_t count) { return count == 1 ? "1 value is" : fmt::format("{} values are", count); }

class TensorRules {
 public:
  TensorRules(Job& job, const Model& model, std::size_t index, Purpose purpose, std::span<const Moments> statistics,
              const Policy& policy)
      : job_(job),
        model_(model),
        index_(index),
        tensor_(model.tensors[index]),
        statistics_(statistics),
        moments_(statistics[index]),
        policy_(policy),
        purpose_(purpose) {}

  std::vector<Finding> run() && {
    if (moments_.nan + moments_.inf > 0) check_non_finite();
    if (tensor_.count == 0 && is_named_as_weight(tensor_) && tensor_.role == Role::Weight) {
      add("empty-weight", Severity::Warning,
          "it is named as a weight but has no values, as when a sharded model is saved from one rank");
    }
    if (moments_.finite == 0) return std::move(findings_);
    if (policy_.fits_float16) check_float16_range();
    if (purpose_ == Purpose::Variance && moments_.min < 0) check_variance();
    if (tensor_.role == Role::Codes) check_codes();
    if (tensor_.role == Role::Weight) check_weight();
    return std::move(findings_);
  }

 private:
  // Codes are judged by the weights that they give, but damage shows best where it lies, and rounding may hide it.
  void check_codes() {
    const View::Packed* stored = views::storage_of(*tensor_.values);
    if (stored != nullptr && stored->type->bits_per_value() >= 16) check_outliers();
    if (is_layer_weight() && !is_constant()) check_zero_runs();
  }

  void check_weight() {
    if (tensor_.dtype == "int32" && (purpose_ == Purpose::Bias || !tensor_.quantization.is_null())) check_saturation();
    check_outliers();
    if (moments_.zeros == tensor_.count && is_named_as_gain(tensor_)) {
      add("zero-gain", Severity::Note, "this gain is all zero, which silences its layer unless the model adds 1 to it");
    }
    if (!is_layer_weight() || static_cast<double>(tensor_.count) < policy_.thresholds.weight_values) return;
    if (is_constant() && moments_.finite < tensor_.count) return;  // A mask, or reported as not finite.
    if (const std::string sameness = what_is_constant(); !sameness.empty()) {
      add("constant-weight", Severity::Warning, sameness + ", so the layer has learned nothing or its data was lost");
      return;
    }
    check_zero_runs();
    if (!policy_.is_off("dead-channels")) check_channels();
  }

  // Equal codes give values that differ by their scales, and zeroed exponents give tiny ones. Empty if all is well.
  std::string what_is_constant() const {
    if (is_constant()) return fmt::format("all {} values are {:g}", moments_.finite, moments_.mean());
    for (const std::size_t index : tensor_.derived_from) {
      const Tensor& source = model_.tensors[index];
      if (statistics_[index].min != statistics_[index].max) continue;
      if (index == tensor_.derived_from.front()) return fmt::format("all its codes in {} are equal", source.name);
      if (statistics_[index].max == 0 && is_named_as_scale(source))
        return fmt::format("all its scales in {} are zero", source.name);
    }
    return {};
  }

  bool is_layer_weight() const { return purpose_ == Purpose::Matrix || purpose_ == Purpose::Embedding; }
  bool is_constant() const { return moments_.min == moments_.max; }

  Finding& add(std::string rule, Severity severity, std::string message) {
    return findings_.emplace_back(Finding{std::move(rule), severity, std::move(message), tensor_.name, index_});
  }

  void add_at(std::string rule, Severity severity, std::string message, std::uint64_t offset, std::uint64_t count) {
    Finding& finding = add(std::move(rule), severity, std::move(message));
    finding.offset = offset;
    finding.position = position_in(tensor_.shape, offset);
    finding.count = count;
  }

  bool has_non_finite_scale() const {
    // The codes of a block type are finite, so only a block's scale or offset can be at fault.
    const View::Packed* stored = views::storage_of(*tensor_.values);
    if (stored != nullptr && stored->type->family == Family::Block) return true;
    const ViewPtr scales = views::scales_of(tensor_.values);
    return scales && measure_views(job_, std::span(&scales, 1)).front().finite < scales->count;
  }

  // A mask holds minus infinity and at most one other value; a clip bound is a lone number.
  bool may_be_infinite(const Located& infinite) const {
    if (is_named_as_weight(tensor_)) return false;
    if (purpose_ == Purpose::Mask || (tensor_.count == 1 && purpose_ == Purpose::Unknown)) return true;
    return infinite.largest_value < 0 && (moments_.finite > 0 ? is_constant() : !is_layer_weight());
  }

  void check_non_finite() {
    const Located nan = moments_.nan > 0 ? locate_nan(job_, *tensor_.values) : Located();
    const Located infinite =
        moments_.inf > 0 ? locate_magnitudes(job_, *tensor_.values, kInfinity, kInfinity) : Located();
    if (tensor_.role == Role::Scale || has_non_finite_scale()) {
      const std::uint64_t first =
          std::min(nan.count > 0 ? nan.first : UINT64_MAX, infinite.count > 0 ? infinite.first : UINT64_MAX);
      const std::uint64_t count = moments_.nan + moments_.inf;
      return add_at(
          "nonfinite-scale", Severity::Error,
          fmt::format(
              "a quantization scale is infinite or NaN, so {} not finite: the source overflowed or the file is damaged",
              values_text(count)),
          first, count);
    }
    const bool is_found_in_codes =
        !tensor_.derived_from.empty() && statistics_[tensor_.derived_from.front()].nan == nan.count;
    if (nan.count > 0 && !is_found_in_codes) {
      add_at("nan", Severity::Error,
             fmt::format("{} NaN, which spreads to every output computed from it", values_text(nan.count)), nan.first,
             nan.count);
    }
    if (infinite.count > 0 && !may_be_infinite(infinite)) {
      add_at("infinity", Severity::Error,
             fmt::format("{} infinite, as after an overflow in training or in a cast to a narrower type",
                         values_text(infinite.count)),
             infinite.first, infinite.count);
    }
  }

  void check_float16_range() {
    if (tensor_.values->integral || moments_.largest_magnitude() <= kLargestFloat16) return;
    const Located large =
        locate_magnitudes(job_, *tensor_.values, std::nextafter(kLargestFloat16, kInfinity), kLargestFinite);
    add_at("float16-overflow", Severity::Error,
           fmt::format("{} beyond 65504, where float16 ends; the largest is {:g}", values_text(large.count),
                       large.largest_value),
           large.largest, large.count);
  }

  void check_variance() {
    const Located negative = locate_negatives(job_, *tensor_.values);
    add_at("negative-variance", Severity::Error,
           fmt::format("it is a variance, but {} negative, so normalizing by its square root gives NaN",
                       values_text(negative.count)),
           negative.first, negative.count);
  }

  void check_saturation() {
    const Located saturated = locate_magnitudes(job_, *views::codes_of(tensor_.values), kInt32Limit, kLargestFinite);
    if (saturated.count == 0) return;
    add_at("saturated-bias", Severity::Warning,
           fmt::format("{} at the limit of int32, so the bias was clipped when it was quantized with too small a scale",
                       values_text(saturated.count)),
           saturated.first, saturated.count);
  }

  // The largest magnitude is more than `ratio` times the 99th percentile exactly when under 1% are within `ratio` of
  // it.
  void check_outliers() {
    const Thresholds& limits = policy_.thresholds;
    const double largest = moments_.largest_magnitude();
    const std::uint64_t nonzero = moments_.finite - moments_.zeros;
    const bool is_judged_apart =
        purpose_ == Purpose::Mask || purpose_ == Purpose::Variance || purpose_ == Purpose::RunningMean;
    if (is_judged_apart || tensor_.values->integral || largest <= limits.outlier_magnitude ||
        nonzero < kFewestForPercentile)
      return;
    const Located near =
        locate_magnitudes(job_, *tensor_.values, largest / std::max(1.0, limits.outlier_ratio), kLargestFinite);
    if (near.count > std::max<std::uint64_t>(1, nonzero / 100)) return;
    add_at("outlier", largest > limits.outlier_error_magnitude ? Severity::Error : Severity::Warning,
           fmt::format("the value {:g} is over {:g} times as large as nearly all the others, as after a flipped bit or "
                       "a diverged step",
                       near.largest_value, limits.outlier_ratio),
           near.largest, near.count);
  }

  // An embedding's unused rows are zero from end to end. Damage takes no notice of rows.
  bool is_whole_rows(const ByteRun& run, const ElementType& type) const {
    constexpr std::uint64_t kChanceZeros = 8;
    const std::uint64_t row = type.bytes_for(tensor_.shape.back());
    return (row - run.offset % row) % row <= kChanceZeros && (run.offset + run.length) % row <= kChanceZeros;
  }

  void check_zero_runs() {
    const ViewPtr codes = views::in_storage_order(views::codes_of(tensor_.values));
    const View::Packed* stored = views::storage_of(*codes);
    if (stored == nullptr || !tensor_.derived_from.empty() ||
        stored->bytes.size() != stored->type->bytes_for(tensor_.count))
      return;
    // Small weights round to the code 0, but a block type's scale is never zero while any of its weights is not.
    const bool is_narrow = stored->type->family != Family::Block && stored->type->bits_per_value() <= 8;
    const bool rounds_to_zero = is_narrow || stored->type->is_integer() || tensor_.role == Role::Codes;
    const double shortest =
        rounds_to_zero ? policy_.thresholds.quantized_zero_run_bytes : policy_.thresholds.zero_run_bytes;
    std::vector<ByteRun> runs =
        find_zero_runs(stored->bytes, static_cast<std::uint64_t>(std::clamp(shortest, 16.0, 1e18)));
    if (purpose_ == Purpose::Embedding)
      std::erase_if(runs, [&](const ByteRun& run) { return is_whole_rows(run, *stored->type); });
    if (runs.empty()) return;
    const ByteRun longest =
        *std::max_element(runs.begin(), runs.end(), [](const auto& a, const auto& b) { return a.length < b.length; });
    const std::uint64_t first = divide_up(longest.offset, stored->type->block_bytes) * stored->type->block_values;
    const std::string message =
        fmt::format("{} bytes in a row are zero, from byte {} of its data{}, as after an interrupted download or copy",
                    longest.length, longest.offset,
                    runs.size() > 1 ? fmt::format(", and there are {} more such runs", runs.size() - 1) : "");
    if (views::codes_of(tensor_.values)->as<View::Strided>() != nullptr)
      return void(add("zero-run", Severity::Warning, message));
    add_at("zero-run", Severity::Warning, message, std::min(first, tensor_.count - 1),
           static_cast<std::uint64_t>(static_cast<double>(8 * longest.length) / stored->type->bits_per_value()));
  }

  void check_channels() {
    const std::size_t axis = output_axis(model_, tensor_);
    if (tensor_.shape[axis] > kMostChannels) return;
    const std::vector<Moments> channels = measure_channels(job_, {tensor_.values, tensor_.shape}, axis);
    const double faint = policy_.thresholds.dead_channel_ratio * moments_.largest_magnitude();
    std::vector<std::uint64_t> dead;
    for (std::size_t channel = 0; channel < channels.size(); ++channel) {
      if (channels[channel].finite > 0 && channels[channel].largest_magnitude() < faint) dead.push_back(channel);
    }
    if (dead.empty()) return;
    add_at("dead-channels", Severity::Note,
           fmt::format("{} of the {} {} along axis {} are zero or nearly so ({}{}); healthy models have such too",
                       dead.size(), channels.size(), purpose_ == Purpose::Embedding ? "embedding rows" : "channels",
                       axis, fmt::join(std::span(dead).first(std::min(dead.size(), kChannelsNamed)), ", "),
                       dead.size() > kChannelsNamed ? ", ..." : ""),
           dead.front() * static_cast<std::uint64_t>(row_major_strides(tensor_.shape)[axis]), dead.size());
  }

  Job& job_;
  const Model& model_;
  std::size_t index_;
  const Tensor& tensor_;
  std::span<const Moments> statistics_;
  const Moments& moments_;
  const Policy& policy_;
  Purpose purpose_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> check_tensor(Job& job, const Model& model, std::size_t index, Purpose purpose,
                                  std::span<const Moments> statistics, const Policy& policy) {
  return TensorRules(job, model, index, purpose, statistics, policy).run();
}

}  // namespace weighbridge
