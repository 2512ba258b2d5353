#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <variant>
#include <vector>

#include "decoders/bytes.h"
#include "decoders/shape.h"
#include "kernels/element_type.h"
#include "kernels/round_mode.h"

namespace weighbridge {

struct View;
using ViewPtr = std::shared_ptr<const View>;

// A flat sequence of `count` numbers, described and never computed: stored bytes at the leaves, and above them the
// steps to real values. Only the functions below make one. They check every bound, so readers check none.
struct View {
  struct Packed {
    const ElementType* type;
    Bytes bytes;
    std::endian order;
  };
  struct ColumnPacked {
    Bytes words;
    unsigned bits;
    std::uint64_t columns;
  };
  struct Constant {
    double value;
  };
  struct Strided {
    struct Axis {
      std::uint64_t size;
      std::int64_t stride;
    };
    ViewPtr base;
    std::uint64_t offset;
    std::vector<Axis> axes;  // At least one; those of size 1 are dropped and contiguous neighbours merged.
  };
  struct Sparse {
    ViewPtr values;
    std::vector<std::uint64_t> positions;  // Ascending.
    std::vector<std::uint64_t> sources;    // Each position's index in `values`; empty when they rise strictly.
  };
  struct Repeated {
    struct Axis {
      std::uint64_t size;
      std::uint64_t block;                   // Index i lies in cell i / block,
      std::vector<std::uint32_t> cell_of{};  // or, where this is given, in cell_of[i].
      std::uint64_t cells = 0;               // Needed with cell_of; otherwise worked out.
    };
    ViewPtr grid;
    std::vector<Axis> axes;
  };
  struct Affine {
    ViewPtr codes;
    ViewPtr scale;
    ViewPtr zero;  // May be null.
  };
  struct Lookup {
    ViewPtr codes;
    std::vector<float> table;
  };
  struct Rounded {
    ViewPtr base;
    double lowest;
    double highest;
    RoundMode mode;
  };
  struct Field {
    Packed blocks;
    BlockField field;
  };

  std::variant<Packed, ColumnPacked, Constant, Strided, Sparse, Repeated, Affine, Lookup, Rounded, Field> node;
  std::uint64_t count;
  Lane lane;
  bool integral;  // Its values are integers by type, and print as such.

  template <class Node>
  const Node* as() const {
    return std::get_if<Node>(&node);
  }
};

// Each throws Failure::Damaged, naming the tensor `name`, when its arguments do not fit together.
namespace views {

// The first `count` values of `bytes`, which may be longer.
ViewPtr packed(const ElementType& type, Bytes bytes, std::uint64_t count, std::string_view name,
               std::endian order = std::endian::little);

// [rows, columns] unsigned codes of 1 to 8 bits. Each column of the 32-bit `words` is one bit string (GPTQ).
ViewPtr column_packed(Bytes words, unsigned bits, std::uint64_t rows, std::uint64_t columns, std::string_view name);

// A value that float32 does not hold exactly makes what is computed from it float64.
ViewPtr constant(double value, std::uint64_t count);

// Element (i0, i1, ...) is base[offset + i0 * strides[0] + ...]. Returns `base` itself when that changes nothing.
ViewPtr strided(ViewPtr base, std::uint64_t offset, const Shape& shape, const std::vector<std::int64_t>& strides,
                std::string_view name);

// As numpy.transpose of `base` in `shape`.
ViewPtr transposed(ViewPtr base, const Shape& shape, const std::vector<std::size_t>& axes);

// Zero but at `positions`, one for each of `values`, in any order. Values at one position add up.
ViewPtr sparse(ViewPtr values, std::vector<std::uint64_t> positions, std::uint64_t count, std::string_view name);

// Spreads a row-major `grid` of scales or zero points over a tensor, one Axis for each of its dimensions.
ViewPtr repeated(ViewPtr grid, std::vector<View::Repeated::Axis> axes, std::string_view name);
// The usual cases: one cell per `blocks` (the last along each axis may be short), or per index of `axis`.
// A grid of one value covers the whole tensor.
ViewPtr per_block(ViewPtr grid, const Shape& shape, const Shape& blocks, std::string_view name);
ViewPtr per_axis(ViewPtr grid, const Shape& shape, std::size_t axis, std::string_view name);

// (codes - zero) * scale, element by element; all three have one count. In float32 when codes and scale are.
ViewPtr affine(ViewPtr codes, ViewPtr scale, ViewPtr zero = nullptr);

// codes * 2^-fix_point.
ViewPtr fix_point(ViewPtr codes, std::int64_t fix_point, std::string_view name);

// table[code], for unsigned packed codes of at most 8 bits. `table` is float32 with an entry for every code.
ViewPtr lookup(ViewPtr codes, Bytes table, std::string_view name);

// What rounding `base` to a fix-point type makes of it (an xmodel `fix`). NaN stays NaN.
ViewPtr fixed(ViewPtr base, std::int64_t fix_point, std::int64_t bits, bool is_signed, RoundMode mode,
              std::string_view name);

// The stored codes behind real values, in the same order; `view` itself when nothing is dequantized.
ViewPtr codes_of(const ViewPtr& view);
// The scales behind real values, in no particular order and perhaps repeated; null when there are none.
ViewPtr scales_of(const ViewPtr& view);
// The same values in the order that is quickest to read, for work that ignores position.
ViewPtr in_storage_order(const ViewPtr& view);
// The stored bytes at the bottom of `view`, if it has one such run: its type says how fine the codes are.
const View::Packed* storage_of(const View& view);

}  // namespace views
}  // namespace weighbridge
