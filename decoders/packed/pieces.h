#pragma once

#include <optional>
#include <string>

#include "decoders/tensor.h"

// What several packings share. Each function throws Failure::Damaged for tensors that do not fit.
namespace weighbridge::packed {

// `layout` names the packing in the error.
void require(bool fits, const Tensor& codes, std::string_view layout);

// The bytes of a tensor that is stored row-major and little-endian.
Bytes raw_bytes(const Tensor& tensor);
// All of those bytes as values of another type.
ViewPtr reinterpreted(const Tensor& tensor, std::string_view type);

// "uint4"
std::string unsigned_type(unsigned bits);
// The first `columns` codes in each row of 32-bit words.
ViewPtr row_packed(const Tensor& words, unsigned bits, std::uint64_t columns);

// `view` + `addend`, element by element.
ViewPtr plus(const ViewPtr& view, float addend);
// A stored scale; bytes are taken for exponents, as the MX formats write them.
ViewPtr scale_values(const Tensor& scale);

// How many of `length` values share each of `cells` scales. The last block may be short, so shapes alone cannot always
// tell: `stated` is taken if it fits, then an even division, then a power of two.
std::uint64_t block_size(std::uint64_t length, std::uint64_t cells, std::optional<std::int64_t> stated,
                         const Tensor& scale);

// An axis of `length` inputs in `groups`: in order, or as `group_index` (which may be null) shuffles them.
View::Repeated::Axis group_axis(std::uint64_t length, std::uint64_t groups, std::optional<std::int64_t> stated,
                                const Tensor* group_index, const Tensor& scale);

Value::Map grouped_quantization(std::string_view method, std::size_t axis, std::uint64_t block_size);

}  // namespace weighbridge::packed
