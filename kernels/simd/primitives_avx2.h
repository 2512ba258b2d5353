// Part of simd.h, which describes these.
#pragma once

namespace weighbridge {
inline namespace WEIGHBRIDGE_ISA {

inline Ints widen_u8(const Byte* p) { return _mm256_cvtepu8_epi32(_mm_loadu_si64(p)); }
inline Ints widen_i8(const Byte* p) { return _mm256_cvtepi8_epi32(_mm_loadu_si64(p)); }
inline Ints widen_u16(const Byte* p) { return _mm256_cvtepu16_epi32(read<__m128i>(p)); }
inline Ints widen_i16(const Byte* p) { return _mm256_cvtepi16_epi32(read<__m128i>(p)); }

template <class Row>
inline Ints widen_octets(const Row& row, int i) {
  return _mm256_cvtepi8_epi32(_mm_cvtsi64_si128(static_cast<long long>(row(i / 8))));
}

inline Floats load_parts(const void* from, std::size_t stride) {
  return _mm256_set_m128(read<__m128>(static_cast<const Byte*>(from) + stride), read<__m128>(from));
}

inline Ints shuffle_bytes(Floats parts, const Byte* pattern) {
  return _mm256_shuffle_epi8(_mm256_castps_si256(parts), read<__m256i>(pattern));
}

inline Floats load_halves(const Byte* p) { return _mm256_cvtph_ps(read<__m128i>(p)); }
inline Floats half_at(const Byte* p) { return _mm256_cvtph_ps(_mm_set1_epi16(read<std::int16_t>(p))); }

inline Doubles low_doubles(Floats values) { return _mm256_cvtps_pd(_mm256_castps256_ps128(values)); }
inline Doubles high_doubles(Floats values) { return _mm256_cvtps_pd(_mm256_extractf128_ps(values, 1)); }
inline Floats narrow(Doubles low, Doubles high) { return _mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low)); }

inline Floats multiply_add(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
inline Doubles multiply_add(Doubles a, Doubles b, Doubles c) { return _mm256_fmadd_pd(a, b, c); }
inline Ints add_pair_products(Shorts a, Shorts b) { return _mm256_madd_epi16(a, b); }
inline Shorts add_byte_products(Chars a, Chars b) { return _mm256_maddubs_epi16(a, b); }

inline Ints count_where(Ints counter, Mask<float> mask) { return _mm256_sub_epi32(counter, _mm256_castps_si256(mask)); }
inline Ints count_where(Ints counter, Mask<double> mask) {
  return _mm256_sub_epi64(counter, _mm256_castpd_si256(mask));
}
inline Chars count_equal_bytes(Chars counter, Chars a, Chars b) {
  return _mm256_sub_epi8(counter, _mm256_cmpeq_epi8(a, b));
}

inline Ints and_or(Ints a, Ints b, Ints c) { return a & (b | c); }

inline unsigned lane_bits(Mask<float> mask) { return static_cast<unsigned>(_mm256_movemask_ps(mask)); }
inline unsigned lane_bits(Mask<double> mask) { return static_cast<unsigned>(_mm256_movemask_pd(mask)); }

inline Floats look_up16(Ints codes, const float* table) {
  const __m256 low = _mm256_permutevar8x32_ps(read<__m256>(table), codes);
  const __m256 high = _mm256_permutevar8x32_ps(read<__m256>(table + 8), codes);
  return _mm256_blendv_ps(low, high, _mm256_castsi256_ps(_mm256_slli_epi32(codes, 28)));
}

inline Floats interleave_low(Floats a, Floats b) { return _mm256_unpacklo_ps(a, b); }
inline Floats interleave_high(Floats a, Floats b) { return _mm256_unpackhi_ps(a, b); }

}  // namespace WEIGHBRIDGE_ISA
}  // namespace weighbridge
