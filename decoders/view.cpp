#include "decoders/view.h"

#include <cmath>
#include <numeric>

#include "decoders/error.h"

namespace weighbridge::views {
namespace {

template <class Node>
ViewPtr make(Node node, std::uint64_t count, Lane lane, bool integral) {
  return std::make_shared<const View>(View{std::move(node), count, lane, integral});
}

// A node that only moves the values of `source` about.
template <class Node>
ViewPtr rearranged(Node node, std::uint64_t count, const View& source) {
  return make(std::move(node), count, source.lane, source.integral);
}

std::vector<View::Strided::Axis> simplest_axes(const Shape& shape, const std::vector<std::int64_t>& strides) {
  std::vector<View::Strided::Axis> axes;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    if (!axes.empty() && axes.back().stride == static_cast<__int128>(strides[axis]) * shape[axis]) {
      axes.back() = {axes.back().size * shape[axis], strides[axis]};
    } else {
      axes.push_back({shape[axis], strides[axis]});
    }
  }
  if (axes.empty()) axes.push_back({1, 1});
  return axes;
}

// A contiguous run of stored values is itself stored values, if it starts on a block.
ViewPtr packed_run(const View& base, std::uint64_t offset, std::uint64_t count, std::string_view name) {
  const auto* whole = base.as<View::Packed>();
  if (whole == nullptr || offset % whole->type->block_values != 0) return nullptr;
  return packed(*whole->type, whole->bytes.from(whole->type->bytes_for(offset), name), count, name, whole->order);
}

// Fewer, longer axes mean longer runs for the reader: a scale per row or per group becomes one axis.
std::vector<View::Repeated::Axis> merged(std::vector<View::Repeated::Axis> axes) {
  std::vector<View::Repeated::Axis> result;
  for (View::Repeated::Axis& inner : axes) {
    if (inner.size == 1 && inner.cells == 1) continue;
    if (!result.empty() && result.back().cell_of.empty() && inner.cell_of.empty()) {
      View::Repeated::Axis& outer = result.back();
      if (inner.cells == 1) {
        outer = {outer.size * inner.size, outer.block * inner.size, {}, outer.cells};
        continue;
      }
      if (outer.block == 1 && inner.size % inner.block == 0) {
        outer = {outer.size * inner.size, inner.block, {}, outer.cells * inner.cells};
        continue;
      }
    }
    result.push_back(std::move(inner));
  }
  if (result.empty()) result.push_back({1, 1, {}, 1});
  return result;
}

void count_cells(View::Repeated::Axis& axis, std::string_view name) {
  if (axis.cell_of.empty()) {
    if (axis.block == 0) fail(Failure::Damaged, "{} has quantization blocks of size 0", name);
    axis.block = std::min(axis.block, axis.size);
    axis.cells = divide_up(axis.size, axis.block);
    return;
  }
  const std::uint32_t highest = *std::max_element(axis.cell_of.begin(), axis.cell_of.end());
  if (axis.cell_of.size() != axis.size || highest >= axis.cells) {
    fail(Failure::Damaged, "{} needs {} group indices below {}, but has {} that go up to {}", name, axis.size,
         axis.cells, axis.cell_of.size(), highest);
  }
}

ViewPtr power_of_two(std::int64_t exponent, std::uint64_t count, std::string_view name) {
  constexpr std::int64_t kLimit = 950;  // Times any 64-bit code, this is still a normal float64.
  if (exponent < -kLimit || exponent > kLimit) {
    fail(Failure::Damaged, "the fix point of {} is beyond {} either way, where float64 ends", name, kLimit);
  }
  // Far from 1, a product could leave float32's range.
  const Lane lane = std::abs(exponent) <= 100 ? Lane::Float32 : Lane::Float64;
  return make(View::Constant{std::ldexp(1.0, static_cast<int>(exponent))}, count, lane, false);
}

// Scales that are spread over a matrix, transposed, are their far smaller grid transposed and then spread.
ViewPtr transposed_spread(const View& base, const std::vector<View::Strided::Axis>& axes, std::string_view name) {
  const auto* node = base.as<View::Repeated>();
  if (node == nullptr || node->axes.size() != 2 || axes.size() != 2) return nullptr;
  const View::Repeated::Axis& rows = node->axes.front();
  const View::Repeated::Axis& columns = node->axes.back();
  const bool is_transposed = axes[0].size == columns.size && axes[0].stride == 1 && axes[1].size == rows.size &&
                             axes[1].stride == static_cast<std::int64_t>(columns.size);
  if (!is_transposed || !rows.cell_of.empty()) return nullptr;
  return repeated(transposed(node->grid, {rows.cells, columns.cells}, {1, 0}), {columns, rows}, name);
}

// A strided view of a strided view is one view of its base, provided that each step stays within one inner axis. Read
// through both, every value would be fetched on its own.
ViewPtr composed(const View& base, std::uint64_t offset, const Shape& shape, std::vector<std::int64_t> strides,
                 std::string_view name) {
  const auto* inner = base.as<View::Strided>();
  if (inner == nullptr) return nullptr;
  const std::vector<std::int64_t> outer_strides = strides;
  auto start = static_cast<std::int64_t>(inner->offset);
  auto span = static_cast<std::int64_t>(base.count);
  for (const auto [unsigned_size, inner_stride] : inner->axes) {
    const auto size = static_cast<std::int64_t>(unsigned_size);
    const std::int64_t unit = span / size;
    const std::int64_t index = static_cast<std::int64_t>(offset) % span / unit;
    std::int64_t lowest = index;
    std::int64_t highest = index;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const std::int64_t stride = outer_strides[axis];
      if (shape[axis] == 1 || std::abs(stride) < unit || std::abs(stride) >= span) continue;
      if (stride % unit != 0) return nullptr;
      (stride < 0 ? lowest : highest) += stride / unit * static_cast<std::int64_t>(shape[axis] - 1);
      strides[axis] = stride / unit * inner_stride;
    }
    if (lowest < 0 || highest >= size) return nullptr;
    start += index * inner_stride;
    span = unit;
  }
  return strided(inner->base, static_cast<std::uint64_t>(start), shape, strides, name);
}

std::int64_t negated(std::int64_t number) { return number == INT64_MIN ? INT64_MAX : -number; }

}  // namespace

ViewPtr packed(const ElementType& type, Bytes bytes, std::uint64_t count, std::string_view name, std::endian order) {
  const std::uint64_t needed = type.bytes_for(checked_product(count, 1, name));
  if (needed > bytes.size()) {
    fail(Failure::Damaged, "{} has {} values of {}, so {} bytes are expected, but {} were found", name, count,
         type.name, needed, bytes.size());
  }
  const bool has_byte_order = type.family == Family::Block || (type.block_values == 1 && type.block_bytes > 1);
  return make(View::Packed{&type, Bytes(bytes.data(), needed), has_byte_order ? order : std::endian::little}, count,
              type.lane, type.is_integer());
}

ViewPtr column_packed(Bytes words, unsigned bits, std::uint64_t rows, std::uint64_t columns, std::string_view name) {
  if (bits == 0 || bits > 8) fail(Failure::Damaged, "{} has codes of {} bits; 1 to 8 are possible", name, bits);
  const std::uint64_t word_rows = divide_up(checked_product(rows, bits, name), 32);
  const Bytes used = words.slice(0, checked_product(word_rows, columns, name) * 4, name);
  return make(View::ColumnPacked{used, bits, columns}, checked_product(rows, columns, name), Lane::Float32, true);
}

ViewPtr constant(double value, std::uint64_t count) {
  const bool fits = !std::isfinite(value) || static_cast<float>(value) == value;
  return make(View::Constant{value}, count, fits ? Lane::Float32 : Lane::Float64, false);
}

ViewPtr strided(ViewPtr base, std::uint64_t offset, const Shape& shape, const std::vector<std::int64_t>& strides,
                std::string_view name) {
  const std::uint64_t count = element_count(shape, name);
  if (shape.size() != strides.size()) {
    fail(Failure::Damaged, "{} has {} dimensions but {} strides", name, shape.size(), strides.size());
  }
  if (count == 0) return rearranged(View::Constant{0}, 0, *base);
  __int128 lowest = offset;
  __int128 highest = offset;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    (strides[axis] < 0 ? lowest : highest) += static_cast<__int128>(strides[axis]) * (shape[axis] - 1);
  }
  if (lowest < 0 || highest >= base->count) {
    fail(Failure::Damaged, "{} reaches from value {} to {} of a storage that has {}", name, lowest, highest,
         base->count);
  }
  std::vector<View::Strided::Axis> axes = simplest_axes(shape, strides);
  if (axes.size() == 1 && axes.front().stride == 1) {
    if (count == base->count) return base;
    if (ViewPtr run = packed_run(*base, offset, count, name)) return run;
  }
  if (const auto* same = base->as<View::Constant>()) return rearranged(*same, count, *base);
  if (ViewPtr direct = composed(*base, offset, shape, strides, name)) return direct;
  if (ViewPtr spread = transposed_spread(*base, axes, name)) return spread;
  const View& source = *base;
  return rearranged(View::Strided{std::move(base), offset, std::move(axes)}, count, source);
}

ViewPtr transposed(ViewPtr base, const Shape& shape, const std::vector<std::size_t>& axes) {
  const std::vector<std::int64_t> natural = row_major_strides(shape);
  Shape sizes;
  std::vector<std::int64_t> strides;
  for (const std::size_t axis : axes) {
    sizes.push_back(shape.at(axis));
    strides.push_back(natural[axis]);
  }
  return strided(std::move(base), 0, sizes, strides, "a transposed tensor");
}

ViewPtr sparse(ViewPtr values, std::vector<std::uint64_t> positions, std::uint64_t count, std::string_view name) {
  if (positions.size() != values->count) {
    fail(Failure::Damaged, "sparse {} has {} positions but {} values", name, positions.size(), values->count);
  }
  std::vector<std::uint64_t> sources;
  if (std::adjacent_find(positions.begin(), positions.end(), std::greater_equal()) != positions.end()) {
    sources.resize(positions.size());
    std::iota(sources.begin(), sources.end(), 0);
    std::stable_sort(sources.begin(), sources.end(), [&](auto a, auto b) { return positions[a] < positions[b]; });
    std::vector<std::uint64_t> sorted(positions.size());
    std::transform(sources.begin(), sources.end(), sorted.begin(), [&](auto source) { return positions[source]; });
    positions = std::move(sorted);
  }
  if (!positions.empty() && positions.back() >= count) {
    fail(Failure::Damaged, "sparse {} has a value at position {}, outside its {} elements", name, positions.back(),
         count);
  }
  const View& source = *values;
  return rearranged(View::Sparse{std::move(values), std::move(positions), std::move(sources)}, count, source);
}

ViewPtr repeated(ViewPtr grid, std::vector<View::Repeated::Axis> axes, std::string_view name) {
  std::uint64_t count = 1;
  for (const View::Repeated::Axis& axis : axes) count = checked_product(count, axis.size, name);
  if (count == 0) return rearranged(View::Constant{0}, 0, *grid);
  std::uint64_t cells = 1;
  for (View::Repeated::Axis& axis : axes) {
    count_cells(axis, name);
    cells = checked_product(cells, axis.cells, name);
  }
  if (cells != grid->count) {
    fail(Failure::Damaged, "{} needs {} scales or zero points, but has {}", name, cells, grid->count);
  }
  const View& source = *grid;
  return rearranged(View::Repeated{std::move(grid), merged(std::move(axes))}, count, source);
}

ViewPtr per_block(ViewPtr grid, const Shape& shape, const Shape& blocks, std::string_view name) {
  if (blocks.size() != shape.size()) {
    fail(Failure::Damaged, "{} has shape {}, which blocks of {} do not fit", name, to_text(shape), to_text(blocks));
  }
  std::vector<View::Repeated::Axis> axes;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    axes.push_back({shape[axis], grid->count == 1 ? shape[axis] : blocks[axis]});
  }
  return repeated(std::move(grid), std::move(axes), name);
}

ViewPtr per_axis(ViewPtr grid, const Shape& shape, std::size_t axis, std::string_view name) {
  Shape blocks = shape;
  if (axis < shape.size()) {
    blocks[axis] = 1;
  } else if (grid->count != 1) {
    fail(Failure::Damaged, "{} is quantized along axis {}, but its shape is {}", name, axis, to_text(shape));
  }
  return per_block(std::move(grid), shape, blocks, name);
}

ViewPtr affine(ViewPtr codes, ViewPtr scale, ViewPtr zero) {
  const std::uint64_t count = codes->count;
  if (scale->count != count || (zero && zero->count != count)) {
    fail(Failure::Damaged, "a tensor of {} values has scales or zero points for another number", count);
  }
  const bool is_narrow = codes->lane == Lane::Float32 && scale->lane == Lane::Float32 &&
                         (!zero || zero->integral || zero->lane == Lane::Float32);
  return make(View::Affine{std::move(codes), std::move(scale), std::move(zero)}, count,
              is_narrow ? Lane::Float32 : Lane::Float64, false);
}

ViewPtr fix_point(ViewPtr codes, std::int64_t fix_point, std::string_view name) {
  ViewPtr scale = power_of_two(negated(fix_point), codes->count, name);
  return affine(std::move(codes), std::move(scale));
}

ViewPtr lookup(ViewPtr codes, Bytes table, std::string_view name) {
  const auto* stored = codes->as<View::Packed>();
  if (stored == nullptr || stored->type->family != Family::Unsigned || stored->type->bits_per_value() > 8) {
    fail(Failure::Damaged, "the codes of {} cannot index a table", name);
  }
  std::vector<float> entries(std::size_t{1} << static_cast<unsigned>(stored->type->bits_per_value()));
  const Bytes used = table.slice(0, entries.size() * sizeof(float), fmt::format("the code book of {}", name));
  std::memcpy(entries.data(), used.data(), used.size());
  const std::uint64_t count = codes->count;
  return make(View::Lookup{std::move(codes), std::move(entries)}, count, Lane::Float32, false);
}

ViewPtr fixed(ViewPtr base, std::int64_t fix_point, std::int64_t bits, bool is_signed, RoundMode mode,
              std::string_view name) {
  if (bits < 1 || bits > 53) fail(Failure::Damaged, "{} is fixed to {} bits; 1 to 53 are possible", name, bits);
  const std::uint64_t count = base->count;
  const double codes = std::ldexp(1.0, static_cast<int>(bits));
  const double lowest = is_signed ? -codes / 2 : 0;
  ViewPtr steps = affine(std::move(base), power_of_two(fix_point, count, name));
  const Lane lane = bits <= 24 ? steps->lane : Lane::Float64;
  return views::fix_point(make(View::Rounded{std::move(steps), lowest, lowest + codes - 1, mode}, count, lane, false),
                          fix_point, name);
}

ViewPtr codes_of(const ViewPtr& view) {
  if (const auto* node = view->as<View::Affine>()) return codes_of(node->codes);
  if (const auto* node = view->as<View::Lookup>()) return node->codes;
  if (const auto* node = view->as<View::Packed>(); node != nullptr && node->type->family == Family::Block) {
    return make(View::Field{*node, BlockField::Code}, view->count, Lane::Float32, true);
  }
  if (const auto* node = view->as<View::Strided>()) {
    const ViewPtr codes = codes_of(node->base);
    if (codes != node->base) return rearranged(View::Strided{codes, node->offset, node->axes}, view->count, *codes);
  }
  return view;
}

ViewPtr scales_of(const ViewPtr& view) {
  if (const auto* node = view->as<View::Strided>()) return scales_of(node->base);
  if (const auto* node = view->as<View::Packed>(); node != nullptr && node->type->family == Family::Block) {
    return make(View::Field{*node, BlockField::Scale}, view->count, Lane::Float32, false);
  }
  const auto* node = view->as<View::Affine>();
  if (node == nullptr) return nullptr;
  if (const auto* spread = node->scale->as<View::Repeated>()) return spread->grid;
  if (const auto* single = node->scale->as<View::Constant>()) return constant(single->value, 1);
  return node->scale;
}

ViewPtr in_storage_order(const ViewPtr& view) {
  const auto* node = view->as<View::Strided>();
  if (node == nullptr) return view;
  std::vector<View::Strided::Axis> axes = node->axes;
  std::uint64_t offset = node->offset;
  for (View::Strided::Axis& axis : axes) {
    if (axis.stride >= 0) continue;
    axis.stride = -axis.stride;
    offset -= (axis.size - 1) * static_cast<std::uint64_t>(axis.stride);
  }
  // Broadcast axes go outermost, where they cost nothing.
  const auto reach = [](const View::Strided::Axis& axis) { return static_cast<std::uint64_t>(axis.stride) - 1; };
  std::stable_sort(axes.begin(), axes.end(), [&](const auto& a, const auto& b) { return reach(a) > reach(b); });
  Shape shape;
  std::vector<std::int64_t> strides;
  for (const View::Strided::Axis& axis : axes) {
    shape.push_back(axis.size);
    strides.push_back(axis.stride);
  }
  const ViewPtr ordered = strided(node->base, offset, shape, strides, "a reordered tensor");
  return ordered == node->base ? in_storage_order(ordered) : ordered;
}

const View::Packed* storage_of(const View& view) {
  if (const auto* node = view.as<View::Strided>()) return storage_of(*node->base);
  if (const auto* node = view.as<View::Sparse>()) return storage_of(*node->values);
  if (const auto* node = view.as<View::Affine>()) return storage_of(*node->codes);
  if (const auto* node = view.as<View::Lookup>()) return storage_of(*node->codes);
  if (const auto* node = view.as<View::Field>()) return &node->blocks;
  return view.as<View::Packed>();
}

}  // namespace weighbridge::views
