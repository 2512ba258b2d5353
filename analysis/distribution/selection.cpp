#include "analysis/distribution/selection.h"

#include <tuple>

#include "analysis/reader.h"
#include "analysis/task_graph.h"
#include "kernels/counting.h"
#include "kernels/dispatch.h"

namespace weighbridge {
namespace {

constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63;
constexpr std::uint64_t kMostCollected = 1 << 18;
constexpr int kDigitBits = 12;

std::uint64_t key_of(double value) {
  const auto bits = std::bit_cast<std::uint64_t>(value);
  return (bits & kSignBit) != 0 ? ~bits : bits | kSignBit;
}

// What one pass learns about one range of keys.
struct Range {
  std::uint64_t low;
  std::uint64_t high;
  bool collects;
  int shift = std::max(0, static_cast<int>(std::bit_width(high - low)) - kDigitBits);
  std::vector<std::uint64_t> keys;    // When collecting,
  std::vector<std::uint64_t> digits;  // and otherwise how many have each leading digit.
  std::uint64_t least = UINT64_MAX;
  std::uint64_t greatest = 0;

  void add(std::uint64_t key) {
    if (collects) return keys.push_back(key);
    digits.resize(std::size_t{1} << kDigitBits);
    ++digits[(key - low) >> shift];
    least = std::min(least, key);
    greatest = std::max(greatest, key);
  }

  void merge(const Range& other) {
    keys.insert(keys.end(), other.keys.begin(), other.keys.end());
    digits.resize(std::max(digits.size(), other.digits.size()));
    for (std::size_t digit = 0; digit < other.digits.size(); ++digit) digits[digit] += other.digits[digit];
    least = std::min(least, other.least);
    greatest = std::max(greatest, other.greatest);
  }
};

void add_key(std::vector<Range>& ranges, std::uint64_t key) {
  std::size_t before = 0;  // Counted without a branch, since which range it is cannot be foreseen.
  for (const Range& range : ranges) before += range.high < key ? 1 : 0;
  if (before < ranges.size() && ranges[before].low <= key) ranges[before].add(key);
}

std::vector<Range> scan(const View& view, const Piece& piece, std::vector<Range> ranges) {
  const bool is_integral = view.lane > Lane::Float64;
  // Float64 holds every integer that lies between smaller bounds.
  if (is_integral &&
      std::max(-keyed_value(view, ranges.front().low), keyed_value(view, ranges.back().high)) > 0x1p52L) {
    const std::uint64_t flip = view.lane == Lane::Int64 ? kSignBit : 0;
    for_each_tile<std::int64_t>(view, piece.first, piece.count, [&](std::span<const std::int64_t> tile, std::uint64_t) {
      for (const std::int64_t value : tile) {
        if (value != 0) add_key(ranges, static_cast<std::uint64_t>(value) ^ flip);
      }
    });
    return ranges;
  }
  with_float_type(view, [&]<class T>(T) {
    // Rounding a bound to the nearest float32 loses no float32 that was inside it.
    std::vector<T> lows;
    std::vector<T> highs;
    for (const Range& range : ranges) {
      lows.push_back(static_cast<T>(keyed_value(view, range.low)));
      highs.push_back(static_cast<T>(keyed_value(view, range.high)));
    }
    for_each_tile<T>(view, piece.first, piece.count, [&](std::span<const T> tile, std::uint64_t) {
      T kept[kTileValues];
      const std::size_t count = kernels<CountingKernels<T>>().keep_within(tile.data(), tile.size(), lows.data(),
                                                                          highs.data(), ranges.size(), kept);
      for (std::size_t i = 0; i < count; ++i) add_key(ranges, is_integral ? order_key(view, kept[i]) : key_of(kept[i]));
    });
  });
  return ranges;
}

// `settled` collected keys are already in their final places: searches come in order of rank.
void narrow(Search& search, Range& range, std::size_t& settled) {
  if (range.collects) {
    if (search.rank >= range.keys.size()) values_changed();
    const auto at = [&](std::size_t rank) { return range.keys.begin() + static_cast<std::ptrdiff_t>(rank); };
    std::nth_element(at(settled), at(search.rank), range.keys.end());
    settled = search.rank;
    search.low = search.high = *at(search.rank);
    return;
  }
  std::uint64_t digit = 0;
  for (; digit < range.digits.size() && search.rank >= range.digits[digit]; ++digit) search.rank -= range.digits[digit];
  if (digit == range.digits.size()) values_changed();
  const std::uint64_t start = range.low + (digit << range.shift);
  search.population = range.digits[digit];
  search.low = std::max(range.least, start);
  search.high = start + std::min(range.greatest - start, (std::uint64_t{1} << range.shift) - 1);
}

}  // namespace

void values_changed() { fail(Failure::Damaged, "the file changed while it was being read"); }

std::uint64_t order_key(const View& view, Exact value) {
  if (view.lane == Lane::Uint64) return static_cast<std::uint64_t>(value);
  if (view.lane == Lane::Int64) return static_cast<std::uint64_t>(static_cast<std::int64_t>(value)) ^ kSignBit;
  return key_of(static_cast<double>(value));
}

Exact keyed_value(const View& view, std::uint64_t key) {
  if (view.lane == Lane::Uint64) return static_cast<Exact>(key);
  if (view.lane == Lane::Int64) return static_cast<Exact>(static_cast<std::int64_t>(key ^ kSignBit));
  return std::bit_cast<double>((key & kSignBit) != 0 ? key ^ kSignBit : ~key);
}

std::vector<Exact> select_values(Job& job, const View& view, std::vector<Search> searches) {
  std::vector<Search*> open;
  for (Search& search : searches) open.push_back(&search);
  std::sort(open.begin(), open.end(),
            [](const Search* a, const Search* b) { return std::tie(a->low, a->rank) < std::tie(b->low, b->rank); });
  while (std::erase_if(open, [](const Search* search) { return search->low == search->high; }), !open.empty()) {
    std::vector<Range> blank;
    for (const Search* search : open) {
      if (blank.empty() || blank.back().low != search->low)
        blank.push_back({search->low, search->high, search->population <= kMostCollected});
    }
    std::vector<Range> ranges = blank;
    const Extent extent{view.count};
    reduce_pieces(
        job, std::span(&extent, 1), [&](const Piece& piece) { return scan(view, piece, blank); },
        [&](const Piece&, const std::vector<Range>& found) {
          for (std::size_t i = 0; i < ranges.size(); ++i) ranges[i].merge(found[i]);
        });
    auto search = open.begin();
    for (Range& range : ranges) {
      for (std::size_t settled = 0; search != open.end() && (*search)->low == range.low; ++search)
        narrow(**search, range, settled);
    }
  }
  std::vector<Exact> values;
  for (const Search& search : searches) values.push_back(keyed_value(view, search.low));
  return values;
}

}  // namespace weighbridge
