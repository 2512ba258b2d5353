#include "decoders/bytes.h"

#include "decoders/error.h"

namespace weighbridge {
namespace {

constexpr std::uint64_t kLargestSize = std::uint64_t{1} << 60;

}  // namespace

void Bytes::cut_short(std::uint64_t offset, std::uint64_t length, std::string_view what) const {
  fail(Failure::Damaged,
       "cut short or damaged: {} needs {} bytes at offset {}, so at least {} bytes are expected, but {} were found",
       what, length, offset, static_cast<unsigned __int128>(offset) + length, size_);
}

std::uint64_t checked_product(std::uint64_t a, std::uint64_t b, std::string_view what) {
  std::uint64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product) || product > kLargestSize) {
    fail(Failure::Damaged, "the size of {} is impossibly large: {} times {}", what, a, b);
  }
  return product;
}

std::uint64_t checked_sum(std::uint64_t a, std::uint64_t b, std::string_view what) {
  std::uint64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum) || sum > kLargestSize) {
    fail(Failure::Damaged, "the size of {} is impossibly large: {} plus {}", what, a, b);
  }
  return sum;
}

}  // namespace weighbridge
