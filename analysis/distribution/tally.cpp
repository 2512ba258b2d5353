#include "analysis/distribution/tally.h"

#include <cmath>
#include <numeric>

#include "analysis/distribution/counters.h"
#include "analysis/reader.h"
#include "analysis/statistics.h"
#include "analysis/task_graph.h"

namespace weighbridge {
namespace {

constexpr std::uint64_t kCountedPiece = 1 << 23;  // Large, since each piece clears and folds its tables.
constexpr std::uint64_t kWidestCodeRange = 1 << 16;
constexpr std::uint64_t kMostSortedCodes = 1 << 22;

template <class CountPiece>
std::vector<std::uint64_t> count_pieces(Job& job, std::uint64_t values, std::size_t slots,
                                        const CountPiece& count_piece) {
  std::vector<std::uint64_t> totals(slots);
  const Extent extent{values, kCountedPiece};
  reduce_pieces(
      job, std::span(&extent, 1),
      [&](const Piece& piece) {
        Counters counters(slots);
        count_piece(piece, counters);
        return counters.totals();
      },
      [&](const Piece&, const std::vector<std::uint32_t>& counts) { add_counts(totals, counts); });
  return totals;
}

Tally sorted_and_merged(Tally entries) {
  std::erase_if(entries, [](const ValueCount& entry) { return !std::isfinite(entry.value); });
  // Codes come in a few rising or falling runs, which a merge sort is quick on.
  std::stable_sort(entries.begin(), entries.end(),
                   [](const ValueCount& a, const ValueCount& b) { return a.value < b.value; });
  Tally tally;
  for (const ValueCount& entry : entries) {
    if (tally.empty() || tally.back().value != entry.value) tally.push_back({entry.value + 0.0, 0});
    tally.back().count += entry.count;
  }
  return tally;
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

Tally tally_small_integers(Job& job, const View& codes, const Moments& moments) {
  const auto lowest = static_cast<std::int64_t>(moments.min);
  const auto slots = static_cast<std::size_t>(moments.max - moments.min) + 1;
  const auto counts = count_pieces(job, codes.count, slots, [&](const Piece& piece, Counters& counters) {
    for_each_tile<float>(codes, piece.first, piece.count, [&](std::span<const float> tile, std::uint64_t) {
      std::int32_t offsets[kTileValues];
      // Clamped, in case the file has changed since it was measured.
      std::transform(tile.begin(), tile.end(), offsets, [&](float code) {
        return static_cast<std::int32_t>(std::min<std::uint32_t>(static_cast<std::int32_t>(code) - lowest, slots - 1));
      });
      counters.count(offsets, tile.size());
    });
  });
  Tally tally;
  for (std::size_t slot = 0; slot < slots; ++slot) {
    if (counts[slot] > 0) tally.push_back({static_cast<double>(lowest) + static_cast<double>(slot), counts[slot]});
  }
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

  const auto counts = count_pieces(job, blocks, patterns, [&](const Piece& piece, Counters& counters) {
    counters.count_stored(stored->bytes.data() + piece.first * type.block_bytes, type.block_bytes, piece.count);
  });
  // The patterns that occur are decoded like any tensor. A byte of several values is one pattern.
  std::string used;
  Tally entries;
  for (std::size_t pattern = 0; pattern < patterns; ++pattern) {
    if (counts[pattern] == 0) continue;
    for (std::size_t byte = 0; byte < type.block_bytes; ++byte) used += static_cast<char>(pattern >> (8 * byte));
    entries.insert(entries.end(), type.block_values, {0, counts[pattern]});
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
