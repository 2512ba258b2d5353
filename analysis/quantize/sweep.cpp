#include "analysis/quantize/sweep.h"

#include "analysis/reader.h"
#include "kernels/dispatch.h"
#include "kernels/scaling.h"

namespace weighbridge {
namespace {

// The way of the trials of one grouping through a sweep. They share each step's ranges.
struct Walk {
  Grouping grouping;
  std::uint64_t position;
  std::uint64_t end;
  std::uint64_t step_end = 0;
  std::vector<std::size_t> trials{};
  bool needs_ranges = false;
  bool needs_both_ends = false;

  // A step is as many whole cells as a tile holds, or one longer cell. With known ranges, it is any tile.
  void begin_step() {
    if (position >= end) return;
    step_end = std::min(end, position + kTileValues);
    if (grouping.needs_range_pass()) return;
    step_end = std::max(grouping.run_end(position), step_end - grouping.column_at(step_end) % grouping.run);
  }
};

CellRanges unrolled(const CellRanges& ranges) {
  CellRanges result{ranges.grouping.unrolled()};
  for (std::uint64_t i = 0; i < result.grouping.cells(); ++i) {
    result.low.push_back(ranges.low[ranges.grouping.cell_at(i)]);
    result.high.push_back(ranges.high[ranges.grouping.cell_at(i)]);
  }
  return result;
}

template <class T>
class Sweeper {
 public:
  Sweeper(const TensorRanges& ranges, std::span<const Trial> trials, SweepSink<T>& sink)
      : trials_(trials), sink_(sink) {
    for (std::size_t trial = 0; trial < trials.size(); ++trial) {
      if (!trials[trial].grouping.needs_range_pass()) continue;
      tables_.resize(trials.size());
      const CellRanges& known = *ranges.find(trials[trial].grouping);
      const Quantizer& quantizer = trials[trial].quantizer;
      tables_[trial] = known.grouping == known.grouping.unrolled() ? factors_of<T>(quantizer, known)
                                                                   : factors_of<T>(quantizer, unrolled(known));
      tables_[trial].resize(tables_[trial].size() + kCellSlack);
    }
  }

  // `values` are those of the walk's step.
  void step(const Walk& walk, std::span<const T> values) {
    walk.grouping.needs_range_pass() ? step_with_tables(walk, values) : step_over_cells(walk, values);
  }

 private:
  void step_with_tables(const Walk& walk, std::span<const T> values) {
    const Grouping grouping = walk.grouping.unrolled();
    for (const std::size_t trial : walk.trials) {
      const std::vector<T>& table = tables_[trial];
      const T* terms = table.data() + (table.size() - kCellSlack) / 2;
      hand_over(trial, grouping, walk.position, values, {table.data(), terms, grouping.run}, 0);
    }
  }

  void step_over_cells(const Walk& walk, std::span<const T> values) {
    const Grouping& grouping = walk.grouping;
    const std::uint64_t first_cell = grouping.cell_at(walk.position);
    const std::size_t cells = grouping.cell_at(walk.step_end - 1) + 1 - first_cell;
    const auto each_segment = [&](const auto& visit) {
      grouping.for_each_segment(walk.position, values.size(),
                                [&](std::size_t offset, std::size_t length, std::uint64_t cell) {
                                  visit(values.data() + offset, length, cell - first_cell);
                                });
    };
    std::fill_n(low_, cells, T{0});
    std::fill_n(high_, cells, T{0});
    if (walk.needs_ranges) {
      each_segment([&](const T* segment, std::size_t length, std::size_t cell) {
        if (!walk.needs_both_ends && kernels_.find_magnitudes(segment, length, grouping.run, high_ + cell)) return;
        kernels_.widen_ranges(segment, length, grouping.run, low_ + cell, high_ + cell);
      });
    }
    for (const std::size_t trial : walk.trials) {
      const bool may_clip = kernels_.find_scales(trials_[trial].quantizer, low_, high_, cells, scales_, terms_);
      if (trials_[trial].quantizer.rule == Rule::Q4_0) {
        each_segment([&](const T* segment, std::size_t length, std::size_t cell) {
          kernels_.settle_signs(segment, length, grouping.run, low_ + cell, high_ + cell, scales_ + cell,
                                terms_ + cell);
        });
      }
      sink_.take_cells(trial, {scales_, cells}, {terms_, cells});
      for (std::size_t done = 0; done < values.size(); done += kTileValues) {
        const std::span<const T> tile = values.subspan(done, std::min(kTileValues, values.size() - done));
        hand_over(trial, grouping, walk.position + done, tile, {scales_, terms_, grouping.run, may_clip}, first_cell);
      }
    }
  }

  // The `known` factors start at `first_cell`. They are written out for each value unless a kernel can follow them.
  void hand_over(std::size_t trial, const Grouping& grouping, std::uint64_t position, std::span<const T> tile,
                 CellFactors<T> known, std::uint64_t first_cell) {
    const std::uint64_t run = known.run;
    CellFactors<T> cells{each_scale_, each_term_, 1, known.may_clip};
    grouping.for_each_segment(position, tile.size(), [&](std::size_t offset, std::size_t length, std::uint64_t cell) {
      const std::size_t at = cell - first_cell;
      if (length == tile.size() && (run == 1 || run % kRunMultiple == 0 || run >= length)) {
        cells = {known.scales + at, known.terms + at, run, known.may_clip};
        return;
      }
      spread(known.scales + at, run, length, each_scale_ + offset);
      if (trials_[trial].quantizer.has_terms()) spread(known.terms + at, run, length, each_term_ + offset);
    });
    sink_.take_values(trial, position, tile, cells);
  }

  static void spread(const T* cells, std::uint64_t run, std::size_t count, T* out) {
    run == 1 ? void(std::copy_n(cells, count, out)) : kernels<ScalingKernels<T>>().spread(cells, run, 0, count, out);
  }

  const ScaleKernels<T>& kernels_ = kernels<ScaleKernels<T>>();
  std::span<const Trial> trials_;
  SweepSink<T>& sink_;
  std::vector<std::vector<T>> tables_;  // Of the trials whose ranges are known.
  alignas(64) T low_[kTileValues];
  alignas(64) T high_[kTileValues];
  alignas(64) T scales_[kTileValues];
  alignas(64) T terms_[kTileValues];
  alignas(64) T each_scale_[kTileValues];
  alignas(64) T each_term_[kTileValues];
};

std::vector<Walk> walks_of(std::span<const Trial> trials, std::uint64_t first, std::uint64_t end) {
  std::vector<Walk> walks;
  for (std::size_t trial = 0; trial < trials.size(); ++trial) {
    const Grouping& grouping = trials[trial].grouping;
    auto walk = std::find_if(walks.begin(), walks.end(), [&](const Walk& other) { return other.grouping == grouping; });
    if (walk == walks.end()) {
      walk = walks.insert(walk, grouping.needs_range_pass()
                                    ? Walk{grouping, first, end}
                                    : Walk{grouping, grouping.next_run_start(first), grouping.next_run_start(end)});
      walk->begin_step();
    }
    walk->trials.push_back(trial);
    walk->needs_both_ends = walk->needs_both_ends || trials[trial].quantizer.needs_both_ends();
    walk->needs_ranges = walk->needs_ranges || trials[trial].quantizer.has_cells();
  }
  return walks;
}

}  // namespace

template <class T>
std::vector<T> factors_of(const Quantizer& quantizer, const CellRanges& ranges) {
  const std::vector<T> low(ranges.low.begin(), ranges.low.end());
  const std::vector<T> high(ranges.high.begin(), ranges.high.end());
  std::vector<T> factors(2 * low.size());
  kernels<ScaleKernels<T>>().find_scales(quantizer, low.data(), high.data(), low.size(), factors.data(),
                                         factors.data() + low.size());
  return factors;
}

template <class T>
void sweep(const View& values, const TensorRanges& ranges, std::span<const Trial> trials, std::uint64_t first,
           std::uint64_t end, SweepSink<T>& sink) {
  std::vector<Walk> walks = walks_of(trials, first, end);
  for (const Walk& walk : walks) end = std::max(end, walk.end);
  Sweeper<T> sweeper(ranges, trials, sink);
  TileReader<T> reader(values, first, end - first);
  // What was read and some step still needs. While steps end where tiles do, it stays empty.
  std::vector<T> held;
  for (std::uint64_t read_end = first; read_end < end;) {
    std::span<const T> window = reader.next();
    read_end += window.size();
    if (!held.empty()) {
      held.insert(held.end(), window.begin(), window.end());
      window = held;
    }
    const std::uint64_t window_first = read_end - window.size();
    std::uint64_t needed_from = read_end;
    for (Walk& walk : walks) {
      while (walk.position < walk.end && walk.step_end <= read_end) {
        sweeper.step(walk, window.subspan(walk.position - window_first, walk.step_end - walk.position));
        walk.position = walk.step_end;
        walk.begin_step();
      }
      if (walk.position < walk.end) needed_from = std::min(needed_from, walk.position);
    }
    const auto used = static_cast<std::ptrdiff_t>(needed_from - window_first);
    held.empty() ? held.assign(window.begin() + used, window.end())
                 : void(held.erase(held.begin(), held.begin() + used));
  }
}

template std::vector<float> factors_of(const Quantizer&, const CellRanges&);
template std::vector<double> factors_of(const Quantizer&, const CellRanges&);
template void sweep(const View&, const TensorRanges&, std::span<const Trial>, std::uint64_t, std::uint64_t,
                    SweepSink<float>&);
template void sweep(const View&, const TensorRanges&, std::span<const Trial>, std::uint64_t, std::uint64_t,
                    SweepSink<double>&);

}  // namespace weighbridge
