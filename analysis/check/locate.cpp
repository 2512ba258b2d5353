#include "analysis/check/locate.h"

#include <cmath>

#include "analysis/reader.h"
#include "analysis/task_graph.h"
#include "kernels/moments.h"

namespace weighbridge {
namespace {

void merge(Located& all, const Located& later) {
  if (later.count == 0) return;
  if (all.count == 0) all.first = later.first;
  if (all.count == 0 || std::abs(later.largest_value) > std::abs(all.largest_value)) {
    all.largest = later.largest;
    all.largest_value = later.largest_value;
  }
  all.count += later.count;
}

// A tile's moments come at SIMD speed, and rule out nearly every tile.
template <class MayHold, class IsWanted>
Located locate(Job& job, const View& view, const MayHold& may_hold, const IsWanted& is_wanted) {
  const auto search = [&]<class T>(T, const Piece& piece) {
    Located found;
    for_each_tile<T>(view, piece.first, piece.count, [&](std::span<const T> tile, std::uint64_t position) {
      if (!may_hold(measure(tile.data(), tile.size()))) return;
      for (std::size_t i = 0; i < tile.size(); ++i) {
        if (is_wanted(tile[i])) merge(found, {1, position + i, position + i, tile[i]});
      }
    });
    return found;
  };
  Located all;
  const Extent extent{view.count};
  reduce_pieces(
      job, std::span(&extent, 1),
      [&](const Piece& piece) { return with_float_type(view, [&](auto type) { return search(type, piece); }); },
      [&](const Piece&, const Located& found) { merge(all, found); });
  return all;
}

}  // namespace

Located locate_nan(Job& job, const View& view) {
  return locate(
      job, view, [](const Moments& tile) { return tile.nan > 0; }, [](double value) { return std::isnan(value); });
}

Located locate_magnitudes(Job& job, const View& view, double lowest, double highest) {
  return locate(
      job, view,
      [&](const Moments& tile) { return tile.inf > 0 || (tile.finite > 0 && tile.largest_magnitude() >= lowest); },
      [&](double value) { return std::abs(value) >= lowest && std::abs(value) <= highest; });
}

Located locate_negatives(Job& job, const View& view) {
  return locate(
      job, view, [](const Moments& tile) { return tile.min < 0; }, [](double value) { return value < 0; });
}

std::vector<ByteRun> find_zero_runs(Bytes bytes, std::uint64_t shortest) {
  const std::string_view text = bytes.text();
  std::vector<ByteRun> runs;
  // Any run that is long enough covers one of the probes.
  for (std::uint64_t probe = shortest - 1; probe < text.size(); probe += shortest) {
    if (text[probe] != '\0') continue;
    const std::uint64_t start = text.find_last_not_of('\0', probe) + 1;
    probe = std::min(text.size(), text.find_first_not_of('\0', probe));
    if (probe - start >= shortest) runs.push_back({start, probe - start});
  }
  return runs;
}

}  // namespace weighbridge
