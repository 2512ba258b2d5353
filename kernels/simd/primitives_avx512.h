// Part of simd.h, which describes these.
#pragma once

namespace weighbridge {
inline namespace WEIGHBRIDGE_ISA {

inline Ints widen_u8(const Byte* p) { return _mm512_cvtepu8_epi32(read<__m128i>(p)); }
inline Ints widen_i8(const Byte* p) { return _mm512_cvtepi8_epi32(read<__m128i>(p)); }
inline Ints widen_u16(const Byte* p) { return _mm512_cvtepu16_epi32(read<__m256i>(p)); }
inline Ints widen_i16(const Byte* p) { return _mm512_cvtepi16_epi32(read<__m256i>(p)); }

template <class Row>
inline Ints widen_octets(const Row& row, int i) {
  return _mm512_cvtepi8_epi32(
      _mm_set_epi64x(static_cast<long long>(row(i / 8 + 1)), static_cast<long long>(row(i / 8))));
}

inline Floats load_parts(const void* from, std::size_t stride) {
  const auto* p = static_cast<const Byte*>(from);
  __m512 parts = _mm512_broadcast_f32x4(read<__m128>(p));
  if (__builtin_constant_p(stride) && stride == 0) return parts;
  parts = _mm512_insertf32x4(parts, read<__m128>(p + stride), 1);
  parts = _mm512_insertf32x4(parts, read<__m128>(p + 2 * stride), 2);
  return _mm512_insertf32x4(parts, read<__m128>(p + 3 * stride), 3);
}

inline Ints shuffle_bytes(Floats parts, const Byte* pattern) {
  return _mm512_shuffle_epi8(_mm512_castps_si512(parts), read<__m512i>(pattern));
}

inline Floats load_halves(const Byte* p) { return _mm512_cvtph_ps(read<__m256i>(p)); }
inline Floats half_at(const Byte* p) { return _mm512_cvtph_ps(_mm256_set1_epi16(read<std::int16_t>(p))); }

inline Doubles low_doubles(Floats values) { return _mm512_cvtps_pd(_mm512_castps512_ps256(values)); }
inline Doubles high_doubles(Floats values) { return _mm512_cvtps_pd(_mm512_extractf32x8_ps(values, 1)); }
inline Floats narrow(Doubles low, Doubles high) {
  return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(low)), _mm512_cvtpd_ps(high), 1);
}

inline Floats multiply_add(Floats a, Floats b, Floats c) { return _mm512_fmadd_ps(a, b, c); }
inline Doubles multiply_add(Doubles a, Doubles b, Doubles c) { return _mm512_fmadd_pd(a, b, c); }
inline Ints add_pair_products(Shorts a, Shorts b) { return _mm512_madd_epi16(a, b); }
inline Shorts add_byte_products(Chars a, Chars b) { return _mm512_maddubs_epi16(a, b); }

inline Ints count_where(Ints counter, Mask<float> mask) {
  return _mm512_mask_sub_epi32(counter, mask.data, counter, _mm512_set1_epi32(-1));
}
inline Ints count_where(Ints counter, Mask<double> mask) {
  return _mm512_mask_add_epi64(counter, mask.data, counter, _mm512_set1_epi64(1));
}
inline Chars count_equal_bytes(Chars counter, Chars a, Chars b) {
  return _mm512_mask_sub_epi8(counter, _mm512_cmpeq_epi8_mask(a, b), counter, _mm512_set1_epi8(-1));
}

inline Ints and_or(Ints a, Ints b, Ints c) { return _mm512_ternarylogic_epi32(a, b, c, 0xE0); }

inline unsigned lane_bits(Mask<float> mask) { return mask.data; }
inline unsigned lane_bits(Mask<double> mask) { return mask.data; }

inline Floats look_up16(Ints codes, const float* table) { return _mm512_permutexvar_ps(codes, read<__m512>(table)); }

inline Floats interleave_low(Floats a, Floats b) { return _mm512_unpacklo_ps(a, b); }
inline Floats interleave_high(Floats a, Floats b) { return _mm512_unpackhi_ps(a, b); }

}  // namespace WEIGHBRIDGE_ISA
}  // namespace weighbridge
