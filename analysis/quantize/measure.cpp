#include "analysis/quantize/measure.h"

#include "analysis/quantize/fix_point.h"
#include "analysis/reader.h"
#include "analysis/task_graph.h"
#include "kernels/dispatch.h"

namespace weighbridge {
namespace {

// Tensors are taken a batch at a time. That bounds the memory for ranges and trials, and a second pass over a batch
// finds its bytes still in the page cache.
constexpr std::uint64_t kBatchValues = std::uint64_t{1} << 30;
constexpr std::uint64_t kBatchCells = 1 << 22;
constexpr std::uint64_t kBatchTrials = 1 << 16;

template <class T>
class ErrorSink final : public SweepSink<T> {
 public:
  ErrorSink(const View& values, std::span<const Trial> trials, Outcome* outcomes)
      : values_(values), trials_(trials), outcomes_(outcomes), quick_errors_(trials.size()) {}

  void finish() {
    for (std::size_t trial = 0; trial < trials_.size(); ++trial) {
      outcomes_[trial].error.add(quick_errors_[trial].sums, quick_errors_[trial].count);
    }
  }

  void take_values(std::size_t trial, std::uint64_t position, std::span<const T> values,
                   CellFactors<T> cells) override {
    const Quantizer& quantizer = trials_[trial].quantizer;
    Outcome& outcome = outcomes_[trial];
    // Else memory would be idle now, and the processor while the next tiles are decoded.
    const auto ahead =
        trial == 0 ? where_stored(values_, position + 2 * kTileValues, values.size()) : std::span<const std::byte>();
    if constexpr (std::is_same_v<T, float>) {
      if (take_quickly(trial, values, cells, ahead)) return;
    }
    prefetch_bytes(ahead);
    alignas(64) T codes[kTileValues];
    alignas(64) T reals[kTileValues];
    outcome.losses.merge(kernels_.round(quantizer, values.data(), values.size(), cells, codes, reals));
    outcome.error.merge(compare(values.data(), reals, values.size()));
  }

 private:
  // Quicker to add to than an outcome.
  struct QuickErrors {
    ErrorSums sums{};
    std::uint64_t count = 0;
    bool is_worth_trying = true;
  };

  bool take_quickly(std::size_t trial, std::span<const float> values, CellFactors<float> cells,
                    std::span<const std::byte> ahead) {
    QuickErrors& quick = quick_errors_[trial];
    if (!quick.is_worth_trying) return false;
    ErrorSums sums{};
    const Losses losses = quick_.measure(trials_[trial].quantizer, values.data(), values.size(), cells, ahead, sums);
    if (!sums.is_sound()) {
      // Values too small for these sums are also very slow in them.
      quick.is_worth_trying = !(sums.max_error > 0 && sums.max_error < 0x1p-60);
      return false;
    }
    quick.sums.add(sums);
    quick.count += values.size();
    outcomes_[trial].losses.merge(losses);
    return true;
  }

  const RoundingKernels<T>& kernels_ = kernels<RoundingKernels<T>>();
  const TrialKernels& quick_ = kernels<TrialKernels>();
  const View& values_;
  std::span<const Trial> trials_;
  Outcome* outcomes_;
  std::vector<QuickErrors> quick_errors_;
};

// The trials of one read of a tensor.
struct Reading {
  std::vector<Trial> trials;
  std::vector<Outcome> outcomes;
};

// The trials that are worked out in float64 come last. They sweep the piece again, while it is in the cache.
std::vector<Outcome> measure_piece(const View& values, const TensorRanges& ranges, std::span<const Trial> trials,
                                   const Piece& piece) {
  std::vector<Outcome> outcomes(trials.size());
  const auto measure_as = [&]<class T>(T, std::size_t first, std::size_t end) {
    if (first == end) return;
    ErrorSink<T> sink(values, trials.subspan(first, end - first), outcomes.data() + first);
    sweep<T>(values, ranges, trials.subspan(first, end - first), piece.first, piece.first + piece.count, sink);
    sink.finish();
  };
  const auto is_narrow = [&](const Trial& trial) { return !needs_doubles(values, trial.quantizer); };
  const std::size_t narrow = std::partition_point(trials.begin(), trials.end(), is_narrow) - trials.begin();
  measure_as(float{}, 0, narrow);
  measure_as(double{}, narrow, trials.size());
  return outcomes;
}

class Batch {
 public:
  // Takes tensors off the front of `left`. In `schemes`, the wide ones come last.
  Batch(std::span<const Tensor* const>& left, std::span<const Scheme* const> schemes) : schemes_(schemes) {
    std::uint64_t values = 0;
    std::uint64_t cells = 0;
    while (ranges_.size() < left.size() && values < kBatchValues && cells < kBatchCells &&
           attempts_.size() < kBatchTrials) {
      const Tensor& tensor = *left[ranges_.size()];
      add(tensor);
      values += tensor.count;
      cells += ranges_.back().cells();
    }
    tensors_ = left.first(ranges_.size());
    left = left.subspan(ranges_.size());
  }

  // Calls take(scheme, outcome) for each scheme of each tensor, in order.
  template <class Take>
  void measure(Job& job, const Take& take) {
    find_ranges(job, ranges_);
    for_each_attempt([&](std::size_t tensor, const Scheme& scheme, Attempt& attempt) {
      if (!scheme.finds_fix_point || attempt.is_done) return;
      const CellRanges& range = *ranges_[tensor].find(whole(*tensors_[tensor]));
      attempt.search = std::make_unique<FixPointSearch>(scheme, range.low[0], range.high[0]);
    });
    while (read_once(job)) {
    }
    for_each_attempt([&](std::size_t, const Scheme& scheme, Attempt& attempt) {
      Outcome outcome = attempt.search ? attempt.search->best() : attempt.outcome;
      if (!attempt.search) outcome.fix_point = scheme.quantizer.fix_point;
      outcome.bytes = scheme.bytes(attempt.grouping);
      take(scheme, outcome);
    });
  }

 private:
  // One scheme on one tensor.
  struct Attempt {
    Grouping grouping;
    bool is_done = false;
    Outcome outcome{};
    std::unique_ptr<FixPointSearch> search{};
    std::size_t first_trial = 0;  // In the current reading.
    std::size_t trials = 0;
  };

  static Grouping whole(const Tensor& tensor) { return {tensor.count, tensor.count, tensor.count}; }

  void add(const Tensor& tensor) {
    TensorRanges& ranges = ranges_.emplace_back(*tensor.values);
    for (const Scheme* scheme : schemes_) {
      const Grouping grouping = scheme->grouping(tensor.shape, tensor.count);
      attempts_.push_back({grouping, tensor.count == 0});
      if (grouping.needs_range_pass()) ranges.add(grouping, tensor.name);
      if (scheme->finds_fix_point && tensor.count > 0) ranges.add(whole(tensor), tensor.name);
    }
  }

  template <class Visit>
  void for_each_attempt(const Visit& visit) {
    for (std::size_t i = 0; i < attempts_.size(); ++i) {
      visit(i / schemes_.size(), *schemes_[i % schemes_.size()], attempts_[i]);
    }
  }

  // Returns false when nothing was left to try.
  bool read_once(Job& job) {
    std::vector<Reading> readings(tensors_.size());
    std::vector<Extent> extents(tensors_.size(), Extent{0});
    for_each_attempt([&](std::size_t tensor, const Scheme& scheme, Attempt& attempt) {
      std::vector<Trial>& trials = readings[tensor].trials;
      attempt.first_trial = trials.size();
      if (attempt.search) {
        for (const Quantizer& candidate : attempt.search->candidates()) trials.push_back({candidate, attempt.grouping});
      } else if (!attempt.is_done) {
        trials.push_back({scheme.quantizer, attempt.grouping});
      }
      attempt.trials = trials.size() - attempt.first_trial;
      if (attempt.trials > 0) extents[tensor].values = tensors_[tensor]->count;
    });
    if (std::all_of(extents.begin(), extents.end(), [](const Extent& extent) { return extent.values == 0; })) {
      return false;
    }
    read(job, extents, readings);
    for_each_attempt([&](std::size_t tensor, const Scheme&, Attempt& attempt) {
      if (attempt.trials == 0) return;
      const auto outcomes = std::span(readings[tensor].outcomes).subspan(attempt.first_trial, attempt.trials);
      attempt.search ? attempt.search->take(outcomes) : void(attempt.outcome = outcomes.front());
      attempt.is_done = true;
    });
    return true;
  }

  void read(Job& job, std::span<const Extent> extents, std::vector<Reading>& readings) const {
    reduce_pieces(
        job, extents,
        [&](const Piece& piece) {
          return measure_piece(*tensors_[piece.item]->values, ranges_[piece.item], readings[piece.item].trials, piece);
        },
        [&](const Piece& piece, std::vector<Outcome> found) {
          std::vector<Outcome>& outcomes = readings[piece.item].outcomes;
          if (outcomes.empty()) return outcomes.swap(found);
          for (std::size_t i = 0; i < found.size(); ++i) outcomes[i].merge(found[i]);
        });
  }

  std::span<const Scheme* const> schemes_;
  std::span<const Tensor* const> tensors_;
  std::vector<TensorRanges> ranges_;
  std::vector<Attempt> attempts_;  // By tensor, then by scheme.
};

}  // namespace

void Outcome::merge(const Outcome& other) {
  error.merge(other.error);
  losses.merge(other.losses);
  bytes += other.bytes;
}

std::vector<std::vector<Outcome>> measure_schemes(Job& job, std::span<const Tensor* const> tensors,
                                                  std::span<const Scheme> schemes) {
  std::vector<const Scheme*> ordered;
  for (const Scheme& scheme : schemes) ordered.push_back(&scheme);
  std::stable_partition(ordered.begin(), ordered.end(),
                        [](const Scheme* scheme) { return !scheme->quantizer.is_wide(); });
  std::vector<std::vector<Outcome>> outcomes(schemes.size());
  for (std::vector<Outcome>& of_scheme : outcomes) of_scheme.reserve(tensors.size());
  while (!tensors.empty() && !schemes.empty()) {
    Batch(tensors, ordered).measure(job, [&](const Scheme& scheme, const Outcome& outcome) {
      outcomes[&scheme - schemes.data()].push_back(outcome);
    });
  }
  return outcomes;
}

}  // namespace weighbridge
