#include "decoders/tflite/sparsity.h"

#include <algorithm>

#include "decoders/error.h"

namespace weighbridge::tflite {
namespace {

using Positions = std::vector<std::uint64_t>;

// One step of the traversal: a dimension of the tensor counted in blocks, or a dimension of the block.
struct Level {
  const wire::DimensionMetadata* metadata;
  std::uint64_t size;
  std::uint64_t stride;
};

class Traversal {
 public:
  Traversal(std::string_view name, std::uint64_t capacity, flat::Buffer& buffer)
      : name_(name), capacity_(capacity), buffer_(buffer) {}

  Positions positions(const wire::SparsityParameters& sparsity, const Shape& shape) {
    const std::vector<Level> levels = levels_of(sparsity, shape);
    Positions reached{0};
    for (const Level& level : levels) {
      const bool dense = level.metadata->format() == wire::DimensionType::DENSE;
      reached = dense ? through_dense(reached, level) : through_compressed(reached, level);
    }
    require(distinct(reached), "two values have one position");
    return reached;
  }

 private:
  std::vector<Level> levels_of(const wire::SparsityParameters& sparsity, const Shape& shape) const {
    const auto& order = flat::items(sparsity.traversal_order());
    const auto& blocked = flat::items(sparsity.block_map());
    const auto& metadata = flat::items(sparsity.dim_metadata());
    require(blocked.size() <= shape.size() && order.size() == shape.size() + blocked.size() &&
                metadata.size() == order.size(),
            "it does not have one level for each dimension and block dimension");

    std::vector<Level> by_dimension(order.size());
    for (flatbuffers::uoffset_t level = 0; level < order.size(); ++level) {
      const auto dimension = static_cast<std::size_t>(order[level]);
      require(dimension < order.size() && by_dimension[dimension].metadata == nullptr,
              "its traversal order is not a permutation");
      by_dimension[dimension].metadata = metadata[level];
    }
    const std::vector<std::int64_t> strides = row_major_strides(shape);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      by_dimension[axis].size = shape[axis];
      by_dimension[axis].stride = strides[axis];
    }
    for (flatbuffers::uoffset_t block = 0; block < blocked.size(); ++block) {
      require(static_cast<std::size_t>(blocked[block]) < shape.size(), "its block map names a dimension that it lacks");
      Level& outer = by_dimension[blocked[block]];
      Level& inner = by_dimension[shape.size() + block];
      const std::int32_t size = inner.metadata->dense_size();
      require(size > 0 && outer.size % size == 0, "a block does not divide its dimension");
      inner.size = size;
      inner.stride = outer.stride;
      outer.size /= size;
      outer.stride *= size;
    }
    std::vector<Level> levels;
    for (const std::int32_t dimension : order) levels.push_back(by_dimension[dimension]);
    return levels;
  }

  Positions through_dense(const Positions& parents, const Level& level) {
    require(static_cast<std::uint64_t>(level.metadata->dense_size()) == level.size, "a dense level has the wrong size");
    // Each position reached needs a segment or a value further down, and so a place in the file.
    const std::uint64_t count = checked_product(parents.size(), level.size, name_);
    require(count <= std::max(capacity_, buffer_.file().size()), "it describes more values than the file holds");
    buffer_.spend(count);
    Positions children;
    children.reserve(count);
    for (const std::uint64_t parent : parents) {
      for (std::uint64_t i = 0; i < level.size; ++i) children.push_back(parent + i * level.stride);
    }
    return children;
  }

  Positions through_compressed(const Positions& parents, const Level& level) {
    const wire::DimensionMetadata& metadata = *level.metadata;
    require(metadata.format() == wire::DimensionType::SPARSE_CSR, "a level is neither dense nor CSR");
    const Positions segments = numbers(metadata.array_segments_type(), metadata.array_segments());
    Positions children = numbers(metadata.array_indices_type(), metadata.array_indices());
    require(segments.size() == parents.size() + 1 && segments.front() == 0 && segments.back() == children.size() &&
                std::is_sorted(segments.begin(), segments.end()),
            "its segments do not divide its indices among the rows");
    for (std::size_t parent = 0; parent < parents.size(); ++parent) {
      for (std::uint64_t i = segments[parent]; i < segments[parent + 1]; ++i) {
        require(children[i] < level.size, "an index lies outside the shape");
        children[i] = parents[parent] + children[i] * level.stride;
      }
    }
    return children;
  }

  Positions numbers(wire::SparseIndexVector width, const void* table) {
    if (table == nullptr) return {};
    switch (width) {
      case wire::SparseIndexVector::Int32Vector: return widened<wire::Int32Vector>(table);
      case wire::SparseIndexVector::Uint16Vector: return widened<wire::Uint16Vector>(table);
      case wire::SparseIndexVector::Uint8Vector: return widened<wire::Uint8Vector>(table);
      default: return {};
    }
  }

  template <class Table>
  Positions widened(const void* table) {
    const auto& values = flat::items(buffer_.verified<Table>(table).values());
    buffer_.spend(values.size());
    return {values.begin(), values.end()};
  }

  static bool distinct(const Positions& positions) {
    if (std::adjacent_find(positions.begin(), positions.end(), std::greater_equal()) == positions.end()) return true;
    Positions sorted = positions;
    std::sort(sorted.begin(), sorted.end());
    return std::adjacent_find(sorted.begin(), sorted.end()) == sorted.end();
  }

  void require(bool sound, std::string_view fault) const {
    if (!sound) fail(Failure::Damaged, "sparse tensor '{}' is damaged: {}; export the model again", name_, fault);
  }

  std::string_view name_;
  std::uint64_t capacity_;
  flat::Buffer& buffer_;
};

}  // namespace

std::vector<std::uint64_t> sparse_positions(const wire::SparsityParameters& sparsity, const Shape& shape,
                                            std::uint64_t capacity, std::string_view name, flat::Buffer& buffer) {
  return Traversal(name, capacity, buffer).positions(sparsity, shape);
}

}  // namespace weighbridge::tflite
