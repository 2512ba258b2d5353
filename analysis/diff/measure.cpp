#include "analysis/diff/measure.h"

#include <cmath>
#include <utility>

#include "analysis/diff/layout.h"
#include "analysis/reader.h"
#include "analysis/task_graph.h"
#include "kernels/dispatch.h"

namespace weighbridge::diff {
namespace {

constexpr std::uint64_t kMostColumns = 1 << 20;
constexpr std::uint64_t kRowsInBand = 32;          // A transposed side is read this many rows at a time.
constexpr std::uint64_t kShortestColumn = 8;       // The error of fewer values is too much a matter of chance.
constexpr std::uint64_t kLongestKernel = 1 << 16;  // A longer "row" is a matrix itself, as in a stack of experts.

// However coarse the steps of a matrix are, they do not explain losing all of it.
constexpr double kMostLostShare = 0.9;

// The length of a row when the pair is seen as a matrix of channels; 0 when it has none.
std::uint64_t row_length(const Aligned& pair) {
  const Shape shape = squeezed(pair.shape);
  if (shape.size() < 2 || pair.a.values->count == 0) return 0;
  const std::uint64_t rest = pair.a.values->count / shape.front();
  const bool is_channel_first = rest <= kLongestKernel && shape.front() >= std::min(kShortestColumn, shape.back());
  const std::uint64_t length = is_channel_first ? rest : shape.back();
  return length <= kMostColumns ? length : 0;
}

// Channels that cross fitted blocks are allowed this, and a mean channel's allowance besides.
double sacrifice_in_rows(const Aligned& pair) { return pair.is_b_transposed ? pair.b.precision.sacrifice : 0; }
double sacrifice_in_columns(const Aligned& pair) {
  return std::max(pair.a.precision.sacrifice, pair.is_b_transposed ? 0 : pair.b.precision.sacrifice);
}

SquaredAllowance allowance_of(const Aligned& pair) {
  const Precision& a = pair.a.precision;
  const Precision& b = pair.b.precision;
  return {a.relative * a.relative + b.relative * b.relative, a.floor * a.floor + b.floor * b.floor,
          sacrifice_in_columns(pair)};
}

// Counts the channels whose excess of error over allowance is above a slack, and keeps the worst.
struct ChannelTally {
  std::uint64_t count = 0;
  std::uint64_t worst = 0;
  double worst_excess = 0;

  void add(std::uint64_t first, std::span<const double> excesses, double slack) {
    for (std::size_t i = 0; i < excesses.size(); ++i) {
      if (excesses[i] > slack) merge({1, first + i, excesses[i]});
    }
  }
  void merge(const ChannelTally& later) {
    const std::uint64_t total = count + later.count;
    if (later.worst_excess > worst_excess) *this = later;
    count = total;
  }
};

struct Partial {
  Measurement found;
  double allowed = 0;  // Over the tiles that were looked at by channel.
  ChannelTally rows;
  std::vector<double> columns;

  void merge(Partial&& later) {
    if (later.found.error.max_error > found.error.max_error) found.max_error_at = later.found.max_error_at;
    if (!found.first_nonfinite_change) found.first_nonfinite_change = later.found.first_nonfinite_change;
    found.error.merge(later.found.error);
    for (const auto side : {&Measurement::steps_of_a, &Measurement::steps_of_b}) {
      (found.*side).squares += (later.found.*side).squares;
      (found.*side).largest = std::max((found.*side).largest, (later.found.*side).largest);
    }
    allowed += later.allowed;
    rows.merge(later.rows);
    if (columns.empty()) return columns.swap(later.columns);
    for (std::size_t i = 0; i < later.columns.size(); ++i) columns[i] += later.columns[i];
  }
};

template <class T>
bool differ_off_the_finite(T a, T b) {
  return !(std::isfinite(a) && std::isfinite(b)) && a != b && !(std::isnan(a) && std::isnan(b));
}

// Adds a tile's error, and returns whether it had any.
template <class T>
bool add_error(std::span<const T> a, std::span<const T> b, std::uint64_t position, Measurement& found) {
  const Comparison tile = compare(a.data(), b.data(), a.size());
  if (tile.max_error > found.error.max_error) {
    std::size_t at = 0;
    if constexpr (std::is_same_v<T, Exact>) {
      while (std::abs(a[at] - b[at]) != tile.max_error) ++at;
    } else {
      at = kernels<AllowanceKernels<T>>().find_error(a.data(), b.data(), a.size(), static_cast<T>(tile.max_error));
    }
    found.max_error_at = position + std::min(at, a.size() - 1);
  }
  if (tile.nonfinite_changed > 0 && !found.first_nonfinite_change) {
    std::size_t at = 0;
    while (!differ_off_the_finite(a[at], b[at])) ++at;
    found.first_nonfinite_change = position + at;
  }
  found.error.merge(tile);
  return tile.changed > 0;
}

// Works through whole rows of a pair, tile by tile.
template <class T>
class PieceMeasurer {
 public:
  PieceMeasurer(const Aligned& pair, const Piece& piece, std::uint64_t row_length)
      : pair_(pair), piece_(piece), row_length_(row_length), allowance_(allowance_of(pair)) {}

  Partial run() {
    TileReader<T> a(*pair_.a.values, piece_.first, piece_.count);
    TileReader<T> b(*pair_.b.values, piece_.first, piece_.count);
    std::optional<TileReader<T>> steps_of_a;
    std::optional<TileReader<T>> steps_of_b;
    if (const ViewPtr& steps = pair_.a.precision.steps) steps_of_a.emplace(*steps, piece_.first, piece_.count);
    if (const ViewPtr& steps = pair_.b.precision.steps) steps_of_b.emplace(*steps, piece_.first, piece_.count);
    const bool has_steps = steps_of_a || steps_of_b;
    for (std::uint64_t done = 0; done < piece_.count; done += kTileValues) {
      a_ = a.next();
      b_ = b.next();
      if (!add_error(a_, b_, piece_.first + done, result_.found) && !has_steps) continue;
      if (has_steps) std::fill_n(allowed_, a_.size(), T{0});
      if (steps_of_a) add_steps(steps_of_a->next(), result_.found.steps_of_a);
      if (steps_of_b) add_steps(steps_of_b->next(), result_.found.steps_of_b);
      add_rows(done, has_steps ? allowed_ : nullptr);
    }
    return finish();
  }

 private:
  void add_steps(std::span<const T> steps, StepSums& sums) {
    kernels_.add_steps(a_.data(), b_.data(), steps.data(), a_.size(), kAllowedSteps, allowed_, sums);
  }

  void add_rows(std::uint64_t done, const T* allowed) {
    const std::uint64_t length = row_length_ > 0 ? row_length_ : kTileValues;
    if (columns_.empty()) {
      columns_.resize(std::min(length, piece_.count));
      rows_.resize(divide_up(piece_.count, length));
    }
    std::uint64_t row = done / length;
    for (std::size_t at = 0, column = done % length; at < a_.size(); ++row, column = 0) {
      const std::size_t run = std::min<std::uint64_t>(a_.size() - at, length - column);
      AllowanceSums sums;
      kernels_.add_run(a_.data() + at, b_.data() + at, allowed != nullptr ? allowed + at : nullptr, run, allowance_,
                       columns_.data() + column, sums);
      rows_[row] += sums.error - sums.allowed - sacrifice_in_rows(pair_) * sums.signal;
      result_.allowed += sums.allowed + 0 * sums.error;  // What spoils the one sum spoils the other.
      at += run;
    }
  }

  Partial finish() {
    if (row_length_ == 0 || rows_.empty()) return std::move(result_);
    const double slack = sacrifice_in_rows(pair_) > 0 ? result_.allowed / static_cast<double>(rows_.size()) : 0;
    result_.rows.add(piece_.first / row_length_, rows_, slack);
    result_.columns.assign(columns_.begin(), columns_.end());
    return std::move(result_);
  }

  const AllowanceKernels<T>& kernels_ = kernels<AllowanceKernels<T>>();
  const Aligned& pair_;
  const Piece& piece_;
  std::uint64_t row_length_;
  SquaredAllowance allowance_;
  Partial result_;
  std::vector<double> rows_;  // Each holds its excess of error over allowance.
  std::vector<T> columns_;
  std::span<const T> a_;
  std::span<const T> b_;
  alignas(64) T allowed_[kTileValues];
};

bool has_wide_integers(const View& view) {
  const View::Packed* stored = view.integral ? views::storage_of(view) : nullptr;
  return stored != nullptr && stored->type->bits_per_value() > 53;
}

std::vector<Exact> read_exactly(const View& view, std::uint64_t first, std::size_t count) {
  const auto read_as = [&]<class Read, class Element>(Read, Element) {
    std::vector<Read> values(count);
    read_values(view, first, count, values.data());
    std::vector<Exact> result(count);
    std::transform(values.begin(), values.end(), result.begin(),
                   [](Read value) { return static_cast<Element>(value); });
    return result;
  };
  if (!has_wide_integers(view)) return read_as(double{}, double{});
  return view.lane == Lane::Uint64 ? read_as(std::int64_t{}, std::uint64_t{}) : read_as(std::int64_t{}, std::int64_t{});
}

Partial measure_exactly(const Aligned& pair, const Piece& piece) {
  Partial result;
  for (std::uint64_t first = piece.first, end = first + piece.count; first < end; first += kTileValues) {
    const std::size_t count = std::min<std::uint64_t>(kTileValues, end - first);
    add_error<Exact>(read_exactly(*pair.a.values, first, count), read_exactly(*pair.b.values, first, count), first,
                     result.found);
  }
  return result;
}

bool suits_float32(const Partial& partial) {
  const Measurement& found = partial.found;
  const bool is_finite = std::isfinite(partial.allowed + found.steps_of_a.squares + found.steps_of_b.squares);
  return is_finite && (found.error.changed == 0 || found.error.max_error > 0x1p-50);
}

Partial measure_piece(const Aligned& pair, const Piece& piece, std::uint64_t row_length) {
  if (has_wide_integers(*pair.a.values) || has_wide_integers(*pair.b.values)) return measure_exactly(pair, piece);
  if (pair.a.values->lane == Lane::Float32 && pair.b.values->lane == Lane::Float32) {
    Partial quick = PieceMeasurer<float>(pair, piece, row_length).run();
    if (suits_float32(quick)) return quick;
  }
  return PieceMeasurer<double>(pair, piece, row_length).run();
}

// One bad row spoils every column, and the other way round: the axis with the smaller share of them has the fault.
UnexplainedChannels unexplained_channels(const Aligned& pair, const Partial& whole, std::uint64_t row_length) {
  if (whole.columns.empty()) return {};
  const std::uint64_t count = pair.a.values->count;
  const std::uint64_t rows = count / row_length;

  ChannelTally columns;
  if (rows >= kShortestColumn) {
    columns.add(0, whole.columns, sacrifice_in_columns(pair) > 0 ? whole.allowed / static_cast<double>(row_length) : 0);
  }
  const bool is_in_columns = whole.rows.count == 0 || columns.count * rows < whole.rows.count * row_length;
  if (columns.count > 0 && is_in_columns) return {columns.count, row_length, columns.worst, rows, row_length};
  return {whole.rows.count, rows, whole.rows.worst * row_length, row_length, 1};
}

Measurement finished(const Aligned& pair, Partial whole, std::uint64_t row_length) {
  Measurement& found = whole.found;
  found.channels = unexplained_channels(pair, whole, row_length);
  const SquaredAllowance allowance = allowance_of(pair);
  const Exact of_floats =
      allowance.relative * found.error.a_squares + allowance.floor * static_cast<Exact>(found.error.finite);
  Exact with_steps = std::isfinite(whole.allowed) ? whole.allowed : 0;
  if (row_length > 0) with_steps = std::min(with_steps, kMostLostShare * found.error.a_squares);
  found.allowed_squares = std::max(of_floats, with_steps);
  return found;
}

}  // namespace

std::vector<Measurement> measure_pairs(Job& job, std::span<const Aligned* const> pairs) {
  std::vector<Extent> extents;
  std::vector<std::uint64_t> row_lengths;
  for (const Aligned* pair : pairs) {
    const std::uint64_t length = row_lengths.emplace_back(row_length(*pair));
    const std::uint64_t band = std::max<std::uint64_t>(length, 1) * kRowsInBand;
    extents.push_back({pair->a.values->count, divide_up(kPieceValues, band) * band});
  }
  std::vector<Measurement> results(pairs.size());
  Partial whole;
  reduce_pieces(
      job, extents,
      [&](const Piece& piece) { return measure_piece(*pairs[piece.item], piece, row_lengths[piece.item]); },
      [&](const Piece& piece, Partial&& partial) {
        whole.merge(std::move(partial));
        if (piece.first + piece.count < extents[piece.item].values) return;
        results[piece.item] = finished(*pairs[piece.item], std::exchange(whole, {}), row_lengths[piece.item]);
      });
  return results;
}

}  // namespace weighbridge::diff
