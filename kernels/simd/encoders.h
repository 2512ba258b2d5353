// The functions for ElementType::encode.
#pragma once

#include "kernels/simd/simd.h"

namespace weighbridge {
inline namespace WEIGHBRIDGE_ISA {

struct FloatLayout {
  int exponent_bits;
  int mantissa_bits;
  int bias;
  Specials specials;
};

bool encode_integers(const void* values, std::size_t count, unsigned bits, bool is_signed, std::byte* out);
bool encode_floats(const void* values, std::size_t count, const FloatLayout& layout, std::byte* out);

template <unsigned kBits, bool kSigned>
bool encode_integer(const void* values, std::size_t count, std::byte* out) {
  return encode_integers(values, count, kBits, kSigned, out);
}

template <int kExponentBits, int kMantissaBits, int kBias, Specials kSpecials>
bool encode_float(const void* values, std::size_t count, std::byte* out) {
  return encode_floats(values, count, {kExponentBits, kMantissaBits, kBias, kSpecials}, out);
}

bool encode_bool(const void* values, std::size_t count, std::byte* out);
bool encode_64_bits(const void* values, std::size_t count, std::byte* out);
bool encode_e8m0(const void* values, std::size_t count, std::byte* out);
bool encode_q4_0(const void* values, std::size_t count, std::byte* out);
bool encode_q8_0(const void* values, std::size_t count, std::byte* out);
bool encode_mxfp4(const void* values, std::size_t count, std::byte* out);

}  // namespace WEIGHBRIDGE_ISA
}  // namespace weighbridge
