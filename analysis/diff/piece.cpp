#include "analysis/diff/piece.h"

#include <cmath>
#include <numeric>

#include "analysis/diff/band.h"
#include "analysis/reader.h"
#include "kernels/decode.h"
#include "kernels/dispatch.h"

namespace weighbridge::diff {
namespace {

// With less, what each run costs beside its values outweighs the gain.
constexpr std::uint64_t kShortestFusedRow = 256;
constexpr std::uint64_t kSmallestFusedPiece = 1 << 15;
// Shorter rows are taken a tile at a time.
constexpr std::uint64_t kShortestLoneRow = 64;

// Values that the fused kernels read where they lie.
struct StoredFloats {
  StoredFloat kind;
  const ElementType* type;
  const std::byte* bytes;

  static std::optional<StoredFloats> of(const View& view) {
    constexpr std::string_view kNames[kStoredFloats] = {"float32", "float16", "bfloat16"};
    const auto* node = view.as<View::Packed>();
    if (node == nullptr || node->order != std::endian::little) return std::nullopt;
    const auto kind = static_cast<std::size_t>(std::find(kNames, kNames + kStoredFloats, node->type->name) - kNames);
    if (kind == kStoredFloats) return std::nullopt;
    return StoredFloats{static_cast<StoredFloat>(kind), node->type, node->bytes.data()};
  }
  const std::byte* at(std::uint64_t position) const { return bytes + position * type->block_bytes; }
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
    SideReader<T> b(*pair_.b.values, piece_, pair_.is_b_transposed);
    std::optional<TileReader<T>> steps_of_a;
    std::optional<TileReader<T>> steps_of_b;
    if (const ViewPtr& steps = pair_.a.precision.steps) steps_of_a.emplace(*steps, piece_.first, piece_.count);
    if (const ViewPtr& steps = pair_.b.precision.steps) steps_of_b.emplace(*steps, piece_.first, piece_.count);
    const bool has_steps = steps_of_a || steps_of_b;
    const bool has_short_rows = row_length_ > 0 && row_length_ < kShortestLoneRow && piece_.count > kTileValues &&
                                sacrifice_in_rows(pair_) == 0;
    const std::size_t tile_values = has_short_rows ? kTileValues / row_length_ * row_length_ : kTileValues;
    for (std::uint64_t done = 0; done < piece_.count; done += b_.size()) {
      b_ = b.next(tile_values);
      a_ = a.next(b_.size());
      if (!add_error(a_, b_, piece_.first + done, result_.found) && !has_steps) continue;
      if (has_steps) std::fill_n(allowed_, a_.size(), T{0});
      if (steps_of_a) add_steps(steps_of_a->next(b_.size()), result_.found.steps_of_a);
      if (steps_of_b) add_steps(steps_of_b->next(b_.size()), result_.found.steps_of_b);
      const T* allowed = has_steps ? allowed_ : nullptr;
      has_short_rows ? add_short_rows(done, allowed) : add_rows(done, allowed);
    }
    return finish();
  }

  // For an A of stored floats, and no steps. Empty when the values need more care.
  std::optional<Partial> run_fused() {
    const StoredFloats a = *StoredFloats::of(*pair_.a.values);
    const std::optional<StoredFloats> b = StoredFloats::of(*pair_.b.values);
    const auto add_run = kernels<FusedComparisonKernels>()
                             .add_run[static_cast<int>(a.kind)][static_cast<int>(b ? b->kind : StoredFloat::Float32)];
    SideReader<T> decoded_b(*pair_.b.values, piece_, pair_.is_b_transposed);
    const std::uint64_t length = prepare_channels();
    ErrorSums rest{};  // Of the runs that hold no new largest error.
    std::size_t rest_count = 0;
    for (std::uint64_t done = 0, row = 0, column = 0; done < piece_.count;) {
      const std::uint64_t position = piece_.first + done;
      std::size_t count = std::min({std::uint64_t{kTileValues}, length - column, piece_.count - done});
      if (!b) count = (b_ = decoded_b.next(count)).size();
      ErrorSums sums{};
      add_run(a.at(position), b ? b->at(position) : std::as_bytes(b_).data(), count, allowance_, &columns_[column],
              sums);
      add_to_row(row, {sums.error_squares,
                       allowance_.relative * sums.a_squares + allowance_.floor * static_cast<double>(count)});
      if (!std::isfinite(result_.allowed)) return std::nullopt;
      if (sums.max_error > rest.max_error) {
        rest.max_error = sums.max_error;
        add_decoded(a, b, position, count);
      } else {
        rest.add(sums);
        rest_count += count;
      }
      done += count;
      column = column + count == length ? 0 : column + count;
      row += column == 0 ? 1 : 0;
    }
    if (!rest.is_sound()) return std::nullopt;
    result_.found.error.add(rest, rest_count);
    return finish();
  }

 private:
  // Finds where the largest error is, which the fused kernels do not.
  void add_decoded(const StoredFloats& a, const std::optional<StoredFloats>& b, std::uint64_t position,
                   std::size_t count) {
    alignas(64) T tiles[2][kTileValues];
    decode_values(*a.type, a.bytes, position, count, tiles[0]);
    if (b) decode_values(*b->type, b->bytes, position, count, tiles[1]);
    add_error<T>({tiles[0], count}, b ? std::span<const T>(tiles[1], count) : b_, position, result_.found);
  }

  // Returns the length of a row. Without channels, any will do.
  std::uint64_t prepare_channels() {
    const std::uint64_t length = row_length_ > 0 ? row_length_ : kTileValues;
    columns_.resize(std::min(length, piece_.count));
    rows_.resize(divide_up(piece_.count, length));
    return length;
  }

  void add_to_row(std::uint64_t row, const AllowanceSums& sums) {
    rows_[row] += sums.error - sums.allowed - sacrifice_in_rows(pair_) * sums.signal;
    result_.allowed += sums.allowed + 0 * sums.error;  // What spoils the one sum spoils the other.
  }

  void add_steps(std::span<const T> steps, StepSums& sums) {
    kernels_.add_steps(a_.data(), b_.data(), steps.data(), a_.size(), kAllowedSteps, allowed_, sums);
  }

  void add_rows(std::uint64_t done, const T* allowed) {
    const std::uint64_t length = prepare_channels();
    std::uint64_t row = done / length;
    for (std::size_t at = 0, column = done % length; at < a_.size(); ++row, column = 0) {
      const std::size_t run = std::min<std::uint64_t>(a_.size() - at, length - column);
      AllowanceSums sums;
      kernels_.add_run(a_.data() + at, b_.data() + at, allowed != nullptr ? allowed + at : nullptr, run, allowance_,
                       columns_.data() + column, sums);
      add_to_row(row, sums);
      at += run;
    }
  }

  // The tile is whole rows. It counts as one wide row of columns, which are folded at the end.
  void add_short_rows(std::uint64_t done, const T* allowed) {
    columns_.resize(kTileValues / row_length_ * row_length_);
    AllowanceSums sums;
    kernels_.add_run(a_.data(), b_.data(), allowed, a_.size(), allowance_, columns_.data(), sums);
    result_.allowed += sums.allowed + 0 * sums.error;
    if (!sums.has_excess) return;
    alignas(64) T excesses[kTileValues] = {};
    kernels_.add_run(a_.data(), b_.data(), allowed, a_.size(), {allowance_.relative, allowance_.floor, 0}, excesses,
                     sums);
    double rows[kTileValues];
    const std::size_t count = a_.size() / row_length_;
    for (std::size_t row = 0; row < count; ++row) {
      rows[row] = std::accumulate(excesses + row * row_length_, excesses + (row + 1) * row_length_, T{0});
    }
    result_.rows.add((piece_.first + done) / row_length_, {rows, count}, 0);
  }

  Partial finish() {
    if (row_length_ == 0 || columns_.empty()) return std::move(result_);
    const double slack = sacrifice_in_rows(pair_) > 0 ? result_.allowed / static_cast<double>(rows_.size()) : 0;
    result_.rows.add(piece_.first / row_length_, rows_, slack);
    result_.columns.resize(row_length_);
    for (std::size_t first = 0; first < columns_.size(); first += row_length_) {
      for (std::size_t column = 0; column < row_length_; ++column) result_.columns[column] += columns_[first + column];
    }
    return std::move(result_);
  }

  const AllowanceKernels<T>& kernels_ = kernels<AllowanceKernels<T>>();
  const Aligned& pair_;
  const Piece& piece_;
  std::uint64_t row_length_;
  SquaredAllowance allowance_;
  Partial result_;
  std::vector<double> rows_;  // Each holds its excess of error over allowance.
  AlignedVector<T> columns_;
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
    // Most integers are small enough for float64 to hold them and their differences.
    alignas(64) double tiles[2][kTileValues];
    read_values(*pair.a.values, first, count, tiles[0]);
    read_values(*pair.b.values, first, count, tiles[1]);
    if (std::max(measure(tiles[0], count).largest_magnitude(), measure(tiles[1], count).largest_magnitude()) < 0x1p52) {
      add_error<double>({tiles[0], count}, {tiles[1], count}, first, result.found);
      continue;
    }
    add_error<Exact>(read_exactly(*pair.a.values, first, count), read_exactly(*pair.b.values, first, count), first,
                     result.found);
  }
  return result;
}

bool suits_fusing(const Aligned& pair, const Piece& piece, std::uint64_t row_length) {
  return piece.count >= kSmallestFusedPiece && (row_length == 0 || row_length >= kShortestFusedRow) &&
         !pair.a.precision.steps && !pair.b.precision.steps && StoredFloats::of(*pair.a.values);
}

bool suits_float32(const Partial& partial) {
  const Measurement& found = partial.found;
  const bool is_finite = std::isfinite(partial.allowed + found.steps_of_a.squares + found.steps_of_b.squares);
  return is_finite && (found.error.changed == 0 || found.error.max_error > 0x1p-50);
}

}  // namespace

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

Partial measure_piece(const Aligned& pair, const Piece& piece, std::uint64_t row_length) {
  if (has_wide_integers(*pair.a.values) || has_wide_integers(*pair.b.values)) return measure_exactly(pair, piece);
  if (pair.a.values->lane == Lane::Float32 && pair.b.values->lane == Lane::Float32) {
    if (suits_fusing(pair, piece, row_length)) {
      std::optional<Partial> fused = PieceMeasurer<float>(pair, piece, row_length).run_fused();
      if (fused && suits_float32(*fused)) return std::move(*fused);
    }
    Partial quick = PieceMeasurer<float>(pair, piece, row_length).run();
    if (suits_float32(quick)) return quick;
  }
  return PieceMeasurer<double>(pair, piece, row_length).run();
}

}  // namespace weighbridge::diff
