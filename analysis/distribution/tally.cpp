#include "analysis/distribution/tally.h"

#include <cmath>
#include <numeric>

#include <boost/sort/spinsort/spinsort.hpp>

#include "analysis/distribution/counters.h"
#include "analysis/reader.h"
#include "analysis/statistics.h"
#include "analysis/task_graph.h"
#include "kernels/dispatch.h"
#include "kernels/tile.h"

namespace weighbridge {
namespace {

constexpr std::uint64_t kCountedPiece = 1 << 23;  // Large, since each piece clears and folds its tables.
constexpr std::uint64_t kWidestCodeRange = 1 << 16;
constexpr std::uint64_t kMostSortedCodes = 1 << 22;
constexpr std::uint64_t kFewestPairedCodes = 1 << 18;

constexpr auto kIsLower = [](const ValueCount& a, const ValueCount& b) { return a.value < b.value; };

// Of sorted entries.
Tally with_equals_merged(Tally entries) {
  std::size_t kept = 0;
  for (const ValueCount entry : entries) {
    if (kept == 0 || entries[kept - 1].value != entry.value) entries[kept++] = {entry.value + 0.0, 0};
    entries[kept - 1].count += entry.count;
  }
  entries.resize(kept);
  return entries;
}

Tally sorted_and_merged(Tally entries) {
  std::erase_if(entries, [](const ValueCount& entry) { return !std::isfinite(entry.value); });
  // Codes come in a few rising or falling runs, which this sort is quick on.
  boost::sort::spinsort(entries.begin(), entries.end(), kIsLower);
  return with_equals_merged(std::move(entries));
}

// The slots that were counted, as values.
Tally used_slots(const std::vector<std::uint32_t>& counts) {
  constexpr std::size_t kStretch = 64;  // Most are empty.
  Tally used;
  for (std::size_t first = 0; first < counts.size(); first += kStretch) {
    const auto stretch = std::span(counts).subspan(first, std::min(kStretch, counts.size() - first));
    if (std::accumulate(stretch.begin(), stretch.end(), 0U, std::bit_or()) == 0) continue;
    for (std::size_t i = 0; i < stretch.size(); ++i) {
      if (stretch[i] > 0) used.push_back({static_cast<double>(first + i), stretch[i]});
    }
  }
  return used;
}

// count_piece(piece) returns its Counters.
template <class CountPiece>
Tally count_pieces(Job& job, std::uint64_t values, const CountPiece& count_piece) {
  Tally totals;
  const Extent extent{values, kCountedPiece};
  reduce_pieces(
      job, std::span(&extent, 1), [&](const Piece& piece) { return used_slots(count_piece(piece).totals()); },
      [&](const Piece&, const Tally& more) {
        const auto middle = totals.insert(totals.end(), more.begin(), more.end());
        std::inplace_merge(totals.begin(), middle, totals.end(), kIsLower);
        totals = with_equals_merged(std::move(totals));
      });
  return totals;
}

bool is_uniform(const ViewPtr& view) {
  if (!view) return true;
  const auto* spread = view->as<View::Repeated>();
  return view->as<View::Constant>() != nullptr || (spread != nullptr && spread->grid->count == 1);
}

// `view` with other codes under its one scale and zero point.
ViewPtr with_codes(const View& view, ViewPtr codes) {
  const auto* node = view.as<View::Affine>();
  if (node == nullptr) return codes;
  const auto stretched = [count = codes->count](const ViewPtr& factor) {
    return factor ? views::strided(factor, 0, {count}, {0}, "a scale") : nullptr;
  };
  return views::affine(codes, stretched(node->scale), stretched(node->zero));
}

// Codes that fit a byte are counted two at a time.
Tally tally_bytes(Job& job, const View& codes, bool is_signed) {
  const std::size_t paired = codes.count >= kFewestPairedCodes ? 2 : 1;
  const Tally pairs = count_pieces(job, codes.count / paired, [&](const Piece& piece) {
    Counters counters(std::size_t{1} << (8 * paired));
    counters.expect_repeats(true);
    for_each_tile<float>(
        codes, paired * piece.first, paired * piece.count, [&](std::span<const float> tile, std::uint64_t) {
          alignas(64) std::uint8_t bytes[kTileValues];
          kernels<CodeKernels>().to_bytes(tile.data(), tile.size(), bytes);
          counters.count_stored(reinterpret_cast<const std::byte*>(bytes), paired, tile.size() / paired);
        });
    return counters;
  });
  Tally entries;
  for (int byte = 0; byte < 256; ++byte) entries.push_back({is_signed && byte >= 128 ? byte - 256.0 : byte, 0});
  for (const auto& [pair, count] : pairs) {
    for (std::size_t k = 0; k < paired; ++k) entries[static_cast<unsigned>(pair) >> (8 * k) & 255].count += count;
  }
  if (codes.count % paired != 0) read_values(codes, codes.count - 1, 1, &entries.emplace_back(ValueCount{0, 1}).value);
  std::erase_if(entries, [](const ValueCount& entry) { return entry.count == 0; });
  return sorted_and_merged(std::move(entries));
}

Tally tally_small_integers(Job& job, const View& codes, const Moments& moments) {
  const auto lowest = static_cast<std::int64_t>(moments.min);
  const auto slots = static_cast<std::size_t>(moments.max - moments.min) + 1;
  Tally tally = count_pieces(job, codes.count, [&](const Piece& piece) {
    Counters counters(slots);
    counters.expect_repeats(true);
    for_each_tile<float>(codes, piece.first, piece.count, [&](std::span<const float> tile, std::uint64_t) {
      std::uint16_t offsets[kTileValues];
      // Clamped, in case the file has changed since it was measured.
      std::transform(tile.begin(), tile.end(), offsets, [&](float code) {
        return static_cast<std::uint16_t>(std::min<std::uint32_t>(static_cast<std::int32_t>(code) - lowest, slots - 1));
      });
      counters.count_stored(reinterpret_cast<const std::byte*>(offsets), 2, tile.size());
    });
    return counters;
  });
  for (ValueCount& entry : tally) entry.value += static_cast<double>(lowest);
  return tally;
}

}  // namespace

std::optional<Tally> tally_by_stored_codes(Job& job, const ViewPtr& values) {
  const auto* scaled = values->as<View::Affine>();
  if (scaled != nullptr && !(is_uniform(scaled->scale) && is_uniform(scaled->zero))) return std::nullopt;
  const auto* stored = (scaled != nullptr ? scaled->codes : values)->as<View::Packed>();
  if (stored == nullptr || stored->type->block_bytes > 2) return std::nullopt;
  const ElementType& type = *stored->type;
  const std::size_t patterns = std::size_t{1} << (8 * type.block_bytes);
  const std::uint64_t blocks = values->count / type.block_values;
  if (blocks < 2 * patterns) return std::nullopt;

  const Tally counts = count_pieces(job, blocks, [&](const Piece& piece) {
    const std::byte* codes = stored->bytes.data() + piece.first * type.block_bytes;
    Counters counters(patterns);
    counters.expect_repeats(type.block_bytes == 1 || has_repeats<std::uint16_t>(codes, piece.count));
    counters.count_stored(codes, type.block_bytes, piece.count);
    return counters;
  });
  // The patterns that occur are decoded like any tensor. A byte of several values is one pattern.
  std::string used;
  Tally entries;
  entries.reserve((counts.size() + 1) * type.block_values);
  for (const auto& [pattern, count] : counts) {
    for (std::size_t byte = 0; byte < type.block_bytes; ++byte)
      used += static_cast<char>(static_cast<unsigned>(pattern) >> (8 * byte));
    for (std::size_t value = 0; value < type.block_values; ++value) entries.push_back({0, count});
  }
  used += stored->bytes.text().substr(blocks * type.block_bytes);
  entries.insert(entries.end(), values->count % type.block_values, {0, 1});
  std::vector<double> decoded(entries.size());
  const ViewPtr codes = views::packed(type, Bytes(used), entries.size(), "a tally", stored->order);
  read_values(*with_codes(*values, codes), 0, decoded.size(), decoded.data());
  for (std::size_t i = 0; i < entries.size(); ++i) entries[i].value = decoded[i];
  return sorted_and_merged(std::move(entries));
}

Tally tally_codes(Job& job, const ViewPtr& codes) {
  if (auto tally = tally_by_stored_codes(job, codes)) return *std::move(tally);
  if (codes->as<View::ColumnPacked>() != nullptr) return tally_bytes(job, *codes, false);
  const View::Packed* stored = codes->as<View::Sparse>() == nullptr ? views::storage_of(*codes) : nullptr;
  if (codes->integral && stored != nullptr && codes->count > kTileValues &&
      (stored->type->family == Family::Block || stored->type->bits_per_value() <= 8)) {
    return tally_bytes(job, *codes, stored->type->family != Family::Unsigned);
  }
  if (codes->integral && codes->lane == Lane::Float32 && codes->count > 0) {
    const Moments moments = measure_views(job, std::span(&codes, 1)).front();
    if (moments.max - moments.min < std::min(kWidestCodeRange, 8 * codes->count))
      return tally_small_integers(job, *codes, moments);
  }
  if (codes->count > kMostSortedCodes) return {};
  Tally entries;
  for_each_tile<double>(*codes, 0, codes->count, [&](std::span<const double> tile, std::uint64_t) {
    for (const double code : tile) entries.push_back({code, 1});
  });
  return sorted_and_merged(std::move(entries));
}

}  // namespace weighbridge
