#include "analysis/reading/nodes.h"
#include "kernels/decode.h"
#include "kernels/dispatch.h"
#include "kernels/tile.h"

namespace weighbridge {
namespace {

// Has `compute(first, count, Native*)` write to `out`, through a tile where that is of another type.
template <class Native, class T, class Compute>
void converting(Lane lane, std::uint64_t first, std::size_t count, T* out, const Compute& compute) {
  if constexpr (std::is_same_v<Native, T>) {
    compute(first, count, out);
  } else {
    const auto& convert = kernels<TileKernels<T>>();
    in_tiles(count, [&](std::size_t done, std::size_t length) {
      alignas(64) Native tile[kTileValues];
      compute(first + done, length, tile);
      if constexpr (std::is_same_v<Native, float>) convert.from_floats(tile, length, out + done);
      if constexpr (std::is_same_v<Native, double>) convert.from_doubles(tile, length, out + done);
      if constexpr (std::is_integral_v<Native>) convert.from_integers(tile, length, lane == Lane::Int64, out + done);
    });
  }
}

void swap_blocks(const ElementType& type, const std::byte* blocks, std::size_t count, std::byte* out) {
  if (type.family != Family::Block) return kernels<CodeKernels>().swap_bytes(blocks, count, type.block_bytes, out);
  std::memcpy(out, blocks, count * type.block_bytes);
  for (std::byte* block = out; count > 0; --count, block += type.block_bytes) {
    for (const int field : type.half_fields) {
      if (field >= 0) std::swap(block[field], block[field + 1]);
    }
  }
}

template <class Decode>
void decode_stored(const View::Packed& node, std::uint64_t first, std::size_t count, void* out, const Decode& decode) {
  const ElementType& type = *node.type;
  if (node.order == std::endian::little) return decode_range(type, node.bytes.data(), first, count, out, decode);
  decode_range(type, node.bytes.data(), first, count, out, [&](const std::byte* blocks, std::size_t total, void* to) {
    alignas(64) std::byte swapped[8 * kTileValues];
    const std::size_t at_once = kTileValues / type.block_values;
    for (std::size_t done = 0; done < total; done += at_once) {
      const std::size_t length = std::min(at_once, total - done);
      swap_blocks(type, blocks + done * type.block_bytes, length, swapped);
      decode(swapped, length, static_cast<std::byte*>(to) + done * type.block_values * lane_bytes(type.lane));
    }
  });
}

void read_column_packed(const View::ColumnPacked& node, std::uint64_t first, std::size_t count, float* out) {
  while (count > 0) {
    const std::uint64_t column = first % node.columns;
    const std::size_t length = std::min<std::uint64_t>(count, node.columns - column);
    read_word_row(node, first / node.columns, column, length, out);
    first += length;
    count -= length;
    out += length;
  }
}

template <class T>
void read_sparse(const View::Sparse& node, std::uint64_t first, std::size_t count, T* out) {
  std::fill_n(out, count, T{0});
  const std::span<const std::uint64_t> all = node.positions;
  const std::size_t begin = std::lower_bound(all.begin(), all.end(), first) - all.begin();
  const auto near = all.subspan(begin, node.sources.empty() ? std::min(count, all.size() - begin) : all.size() - begin);
  const std::size_t entries = std::lower_bound(near.begin(), near.end(), first + count) - near.begin();
  in_tiles(entries, [&](std::size_t done, std::size_t length) {
    T stored[kTileValues];
    const std::size_t entry = begin + done;
    if (node.sources.empty()) read_values(*node.values, entry, length, stored);
    for (std::size_t i = 0; i < length; ++i) {
      if (!node.sources.empty()) read_values(*node.values, node.sources[entry + i], 1, stored + i);
      T& target = out[node.positions[entry + i] - first];
      if constexpr (std::is_integral_v<T>) {
        target = static_cast<T>(static_cast<std::uint64_t>(target) + static_cast<std::uint64_t>(stored[i]));
      } else {
        target += stored[i];
      }
    }
  });
}

template <class T>
struct NodeReader {
  Lane lane;
  std::uint64_t first;
  std::size_t count;
  T* out;

  template <class Native, class Compute>
  void computed_as(const Compute& compute) const {
    converting<Native>(lane, first, count, out, compute);
  }

  void operator()(const View::Packed& node) const {
    const auto decode = [&](std::uint64_t from, std::size_t length, void* to) {
      decode_stored(node, from, length, to, node.type->decode);
    };
    if (lane == Lane::Float32) return computed_as<float>(decode);
    lane == Lane::Float64 ? computed_as<double>(decode) : computed_as<std::int64_t>(decode);
  }

  void operator()(const View::Field& node) const {
    computed_as<float>([&](std::uint64_t from, std::size_t length, float* to) {
      decode_stored(node.blocks, from, length, to, [&](const std::byte* blocks, std::size_t total, void* fields) {
        node.blocks.type->decode_field(blocks, total, node.field, static_cast<float*>(fields));
      });
    });
  }

  void operator()(const View::ColumnPacked& node) const {
    computed_as<float>(
        [&](std::uint64_t from, std::size_t length, float* to) { read_column_packed(node, from, length, to); });
  }

  void operator()(const View::Constant& node) const { std::fill_n(out, count, static_cast<T>(node.value)); }
  void operator()(const View::Strided& node) const { read_strided(node, first, count, out); }
  void operator()(const View::Sparse& node) const { read_sparse(node, first, count, out); }
  void operator()(const View::Repeated& node) const { read_repeated(node, first, count, out); }

  // Always in the view's own lane, so that a value is the same whoever reads it.
  void operator()(const View::Affine& node) const {
    const auto compute = [&](std::uint64_t from, std::size_t length, auto* to) { read_affine(node, from, length, to); };
    lane == Lane::Float32 ? computed_as<float>(compute) : computed_as<double>(compute);
  }

  void operator()(const View::Lookup& node) const {
    computed_as<float>([&](std::uint64_t from, std::size_t length, float* to) {
      read_values(*node.codes, from, length, to);
      kernels<CodeKernels>().look_up(to, length, node.table.data(), node.table.size());
    });
  }

  void operator()(const View::Rounded& node) const {
    computed_as<double>([&](std::uint64_t from, std::size_t length, double* to) {
      read_values(*node.base, from, length, to);
      kernels<CodeKernels>().round(to, length, node.mode, node.lowest, node.highest);
    });
  }
};

template <class T>
void read(const View& view, std::uint64_t first, std::size_t count, T* out) {
  if (count > 0) std::visit(NodeReader<T>{view.lane, first, count, out}, view.node);
}

}  // namespace

std::span<const std::byte> where_stored(const View& view, std::uint64_t first, std::uint64_t count) {
  if (const auto* scaled = view.as<View::Affine>()) return where_stored(*scaled->codes, first, count);
  const auto* node = view.as<View::Packed>();
  if (node == nullptr || first + count > view.count) return {};
  return {node->bytes.data() + node->type->bytes_for(first), node->bytes.data() + node->type->bytes_for(first + count)};
}

void read_word_row(const View::ColumnPacked& node, std::uint64_t row, std::uint64_t column, std::size_t count,
                   float* out) {
  const std::uint64_t bit = row * node.bits;
  const std::byte* words = node.words.data() + 4 * (bit / 32 * node.columns + column);
  kernels<CodeKernels>().word_fields(words, words + 4 * node.columns, bit % 32, node.bits, count, out);
}

void read_values(const View& view, std::uint64_t first, std::size_t count, float* out) {
  read(view, first, count, out);
}
void read_values(const View& view, std::uint64_t first, std::size_t count, double* out) {
  read(view, first, count, out);
}
void read_values(const View& view, std::uint64_t first, std::size_t count, std::int64_t* out) {
  read(view, first, count, out);
}

}  // namespace weighbridge
