#include "analysis/quantize/buffer.h"

#include <algorithm>
#include <cmath>

#include "kernels/dispatch.h"
#include "kernels/tile.h"

namespace weighbridge {
namespace {

class TilePacker {
 public:
  explicit TilePacker(const BufferEncoding& encoding) : encoding_(encoding), type_(*encoding.type) {
    if (!type_.is_integer()) return;
    const Exact codes = type_.family == Family::Bool ? 2 : std::exp2(static_cast<Exact>(type_.bits_per_value()));
    lowest_ = type_.family == Family::Signed ? -codes / 2 : 0;
    highest_ = lowest_ + codes - 1;
  }

  void pack(std::uint64_t first, std::span<const Exact> values, std::byte* out) {
    if (try_to_pack(values, out)) return;
    // A block is spoilt by its largest value, and any other type by each value on its own.
    const std::size_t step = type_.family == Family::Block ? type_.block_values : 1;
    std::size_t at = 0;
    while (try_to_pack(values.subspan(at, step), out)) at += step;
    const auto is_smaller = [](Exact a, Exact b) { return !std::isnan(a) && !(std::abs(a) >= std::abs(b)); };
    const auto block = values.subspan(at, step);
    at += std::max_element(block.begin(), block.end(), is_smaller) - block.begin();
    refuse(first + at, values[at]);
  }

 private:
  bool try_to_pack(std::span<const Exact> values, std::byte* out) {
    const std::span<Exact> codes(codes_, values.size());
    std::copy(values.begin(), values.end(), codes.begin());
    if (encoding_.scale && !scale(codes)) return false;
    if (encoding_.saturates && type_.is_integer()) {
      for (Exact& code : codes) code = std::clamp(code, lowest_, highest_);
    }
    if (type_.lane != Lane::Int64 && type_.lane != Lane::Uint64) {
      std::copy(codes.begin(), codes.end(), doubles_);
      return type_.encode(doubles_, codes.size(), out);
    }
    std::uint64_t words[kTileValues];
    for (std::size_t i = 0; i < codes.size(); ++i) {
      if (!(codes[i] >= lowest_ && codes[i] <= highest_)) return false;
      const auto magnitude = static_cast<std::uint64_t>(std::abs(codes[i]));
      if (magnitude != std::abs(codes[i])) return false;
      words[i] = codes[i] < 0 ? -magnitude : magnitude;
    }
    return type_.encode(words, codes.size(), out);
  }

  // False when a float overflows on the way.
  bool scale(std::span<Exact> values) {
    const double scale = encoding_.scale.value_or(1);
    // Without a division, 64-bit integers keep their digits.
    const bool is_shift = scale == 1 && type_.is_integer();
    for (std::size_t i = 0; i < values.size(); ++i) doubles_[i] = static_cast<double>(values[i]) / scale;
    if (type_.is_integer()) kernels<CodeKernels>().round(doubles_, values.size(), encoding_.mode, -INFINITY, INFINITY);
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (!type_.is_integer() && std::isfinite(values[i]) && !std::isfinite(doubles_[i])) return false;
      if (!is_shift || std::abs(values[i]) < 0x1p53) values[i] = doubles_[i];
      if (encoding_.zero_point != 0) values[i] += encoding_.zero_point;
    }
    return true;
  }

  [[noreturn]] void refuse(std::uint64_t index, Exact value) const {
    const bool is_long_integer = std::abs(value) >= 0x1p53 && std::abs(value) <= 0x1p64;
    const std::string text =
        is_long_integer ? fmt::format("{:.0f}", value) : fmt::format("{}", static_cast<double>(value));
    const std::string range = type_.is_integer()
                                  ? fmt::format(
                                        ": its codes are the whole numbers from {:.0f} to {:.0f}. A scale rounds, and "
                                        "saturate=true clamps",
                                        lowest_, highest_)
                                  : "";
    fail(Failure::BadRequest, "the value at index {} is {}, which {} cannot hold{}{}", index, text, type_.name,
         encoding_.scale ? " at this scale" : "", range);
  }

  const BufferEncoding& encoding_;
  const ElementType& type_;
  Exact lowest_ = 0;
  Exact highest_ = 0;
  Exact codes_[kTileValues];
  double doubles_[kTileValues];
};

}  // namespace

std::string pack_buffer(Job& job, const BufferEncoding& encoding, std::uint64_t count, const ReadNumbers& read) {
  const ElementType& type = *encoding.type;
  if (type.family == Family::Block && count % type.block_values != 0) {
    fail(Failure::BadRequest, "{} packs blocks of {} values, and {} are no multiple of that", type.name,
         type.block_values, count);
  }
  job.plan(count);
  std::string bytes(type.bytes_for(count), '\0');
  TilePacker packer(encoding);
  Exact tile[kTileValues];
  for (std::uint64_t first = 0; first < count; first += kTileValues) {
    job.stop_if_cancelled();
    const std::span<Exact> values(tile, std::min<std::uint64_t>(kTileValues, count - first));
    read(first, values);
    packer.pack(first, values, reinterpret_cast<std::byte*>(bytes.data()) + type.bytes_for(first));
    job.advance(values.size());
  }
  return bytes;
}

}  // namespace weighbridge
