#include "analysis/statistics.h"

#include <cmath>

#include "analysis/reading/factor_reader.h"
#include "analysis/reading/nodes.h"
#include "analysis/task_graph.h"
#include "kernels/dispatch.h"

namespace weighbridge {
namespace {

constexpr std::uint64_t kShortestByteRun = 512;

// The next `count` values of the view that `reader` is on.
template <class T>
void add_tiles(TileReader<T>& reader, Lane lane, std::uint64_t count, Measurement& measurement) {
  in_tiles(count, [&](std::size_t, std::size_t length) {
    const std::span<const T> tile = reader.next(length);
    if constexpr (std::is_integral_v<T>) {
      measurement.add_64_bits(lane, std::as_bytes(tile).data(), tile.size());
    } else {
      measurement.add(tile.data(), tile.size());
    }
  });
}

// Calls work(TileReader<T>&), with T as the view's lane.
template <class Work>
void with_reader(const View& view, std::uint64_t first, std::uint64_t count, const Work& work) {
  const auto read_as = [&]<class T>(T) {
    TileReader<T> reader(view, first, count);
    work(reader);
  };
  is_native<std::int64_t>(view) ? read_as(std::int64_t{}) : with_float_type(view, read_as);
}

void add_range(const View& view, std::uint64_t first, std::uint64_t count, Measurement& measurement) {
  with_reader(view, first, count, [&](auto& reader) { add_tiles(reader, view.lane, count, measurement); });
}

// One-byte codes with a scale for each long run are summed as integers, and only the sums are scaled.
bool add_scaled_bytes(const View& view, std::uint64_t first, std::uint64_t count, Measurement& measurement) {
  const auto* node = view.as<View::Affine>();
  const auto* stored = node != nullptr && view.lane == Lane::Float32 ? node->codes->as<View::Packed>() : nullptr;
  if (stored == nullptr || !is_byte_integer(*stored->type)) return false;
  const std::uint64_t run = scale_run_length(*node).value_or(0);
  if (run < kShortestByteRun) return false;
  const float lowest_code = stored->type->family == Family::Signed ? -128 : 0;
  for (const std::uint64_t end = first + count; first < end;) {
    const std::uint64_t length = std::min(end - first, run - first % run);
    float scale = 0;
    float zero = 0;
    read_values(*node->scale, first, 1, &scale);
    if (node->zero) read_values(*node->zero, first, 1, &zero);
    const bool is_zero_a_code = zero >= lowest_code && zero <= lowest_code + 255 && zero == std::floor(zero);
    if (is_zero_a_code && std::abs(scale) > 0x1p-100F && std::abs(scale) < 0x1p100F) {
      measurement.add_scaled_bytes(*stored->type, stored->bytes.data() + first, length, scale,
                                   static_cast<std::int32_t>(zero));
    } else {
      add_range(view, first, length, measurement);
    }
    first += length;
  }
  return true;
}

// Other scaled codes are summed as they are scaled, and written out only where that is not accurate.
bool add_scaled_codes(const View& view, std::uint64_t first, std::uint64_t count, Measurement& measurement) {
  const auto* node = view.as<View::Affine>();
  if (node == nullptr || view.lane != Lane::Float32 || band_values(view) > 0) return false;
  if (scale_run_length(*node) > kLongestSummedRun) return false;
  const auto& scaling = kernels<ScalingKernels<float>>();
  FactorReader<float> reader(*node, first, count);
  in_tiles(count, [&](std::size_t done, std::size_t length) {
    alignas(64) float tile[kTileValues];
    const Codes codes = read_codes(*node->codes, first + done, length, tile);
    const AffineFactors<float> factors = reader.next(length);
    if (measurement.try_to_add(length, [&](Sums& sums) { scaling.sum(codes, factors, length, sums); })) return;
    scaling.scale(codes, factors, length, tile);
    measurement.add(tile, length);
  });
  return true;
}

// The values that have to be read. The rest of a sparse tensor is zeros, which are only counted.
ViewPtr values_to_read(const ViewPtr& view) {
  ViewPtr ordered = views::in_storage_order(view);
  const auto* node = ordered->as<View::Sparse>();
  if (node == nullptr) return ordered;
  const bool adds_up = !node->sources.empty() &&
                       std::adjacent_find(node->positions.begin(), node->positions.end()) != node->positions.end();
  return adds_up ? ordered : node->values;
}

}  // namespace

std::uint64_t parameter_count(const Model& model) {
  std::uint64_t parameters = 0;
  for (const Tensor& tensor : model.tensors) parameters += tensor.role == Role::Weight ? tensor.count : 0;
  return parameters;
}

Moments measure_range(const View& view, std::uint64_t first, std::uint64_t count) {
  Measurement measurement;
  const auto* node = view.as<View::Packed>();
  if (node != nullptr && node->order == std::endian::little && first % node->type->block_values == 0) {
    measurement.add(*node->type, node->bytes.data() + node->type->bytes_for(first), count);
  } else if (!add_scaled_bytes(view, first, count, measurement) && !add_scaled_codes(view, first, count, measurement)) {
    add_range(view, first, count, measurement);
  }
  return measurement.result();
}

std::vector<Moments> measure_runs(const View& view, std::uint64_t run, std::uint64_t first, std::uint64_t count) {
  std::vector<Moments> runs(divide_up(first % run + count, run));
  const std::uint64_t end = first + count;
  const auto each_run = [&](const auto& measure_next) {
    for (Moments& moments : runs) {
      const std::uint64_t length = std::min(run - first % run, end - first);
      moments = measure_next(length);
      first += length;
    }
  };
  if (view.as<View::Packed>() != nullptr) {
    each_run([&](std::uint64_t length) { return measure_range(view, first, length); });
    return runs;
  }
  // One reader for all runs, so that a transposed view is read in bands.
  with_reader(view, first, count, [&](auto& reader) {
    each_run([&](std::uint64_t length) {
      Measurement measurement;
      add_tiles(reader, view.lane, length, measurement);
      return measurement.result();
    });
  });
  return runs;
}

std::vector<Moments> measure_views(Job& job, std::span<const ViewPtr> views) {
  std::vector<Moments> moments(views.size());
  std::vector<ViewPtr> read(views.size());
  std::vector<Extent> extents(views.size(), Extent{0});
  for (std::size_t i = 0; i < views.size(); ++i) {
    if (!views[i]) continue;
    read[i] = values_to_read(views[i]);
    extents[i].values = read[i]->count;
    if (read[i]->count < views[i]->count) moments[i] = Moments::of_repeated(0, views[i]->count - read[i]->count);
  }
  reduce_pieces(
      job, extents, [&](const Piece& piece) { return measure_range(*read[piece.item], piece.first, piece.count); },
      [&](const Piece& piece, const Moments& found) { moments[piece.item].merge(found); });
  return moments;
}

}  // namespace weighbridge
