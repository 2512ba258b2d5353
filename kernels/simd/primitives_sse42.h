// Part of simd.h, which describes these.
#pragma once

namespace weighbridge {
inline namespace WEIGHBRIDGE_ISA {

inline Ints widen_u8(const Byte* p) { return _mm_cvtepu8_epi32(_mm_cvtsi32_si128(read<int>(p))); }
inline Ints widen_i8(const Byte* p) { return _mm_cvtepi8_epi32(_mm_cvtsi32_si128(read<int>(p))); }
inline Ints widen_u16(const Byte* p) { return _mm_cvtepu16_epi32(_mm_loadu_si64(p)); }
inline Ints widen_i16(const Byte* p) { return _mm_cvtepi16_epi32(_mm_loadu_si64(p)); }

template <class Row>
inline Ints widen_octets(const Row& row, int i) {
  return _mm_cvtepi8_epi32(_mm_cvtsi32_si128(static_cast<int>(row(i / 8) >> (i % 8 * 8))));
}

inline Floats load_parts(const void* from, std::size_t /*stride*/) { return load<float>(from); }

inline Ints shuffle_bytes(Floats parts, const Byte* pattern) {
  return _mm_shuffle_epi8(_mm_castps_si128(parts), read<__m128i>(pattern));
}

inline Floats load_halves(const Byte* p) { return small_float<5, 10, 15, Specials::Ieee>(widen_u16(p)); }
inline Floats half_at(const Byte* p) { return small_float<5, 10, 15, Specials::Ieee>(Ints(read<std::uint16_t>(p))); }

inline Doubles low_doubles(Floats values) { return _mm_cvtps_pd(values); }
inline Doubles high_doubles(Floats values) { return _mm_cvtps_pd(_mm_movehl_ps(values, values)); }
inline Floats narrow(Doubles low, Doubles high) { return _mm_movelh_ps(_mm_cvtpd_ps(low), _mm_cvtpd_ps(high)); }

inline Floats multiply_add(Floats a, Floats b, Floats c) { return a * b + c; }
inline Doubles multiply_add(Doubles a, Doubles b, Doubles c) { return a * b + c; }
inline Ints add_pair_products(Shorts a, Shorts b) { return _mm_madd_epi16(a, b); }
inline Shorts add_byte_products(Chars a, Chars b) { return _mm_maddubs_epi16(a, b); }

inline Ints count_where(Ints counter, Mask<float> mask) { return _mm_sub_epi32(counter, _mm_castps_si128(mask)); }
inline Ints count_where(Ints counter, Mask<double> mask) { return _mm_sub_epi64(counter, _mm_castpd_si128(mask)); }
inline Chars count_equal_bytes(Chars counter, Chars a, Chars b) { return _mm_sub_epi8(counter, _mm_cmpeq_epi8(a, b)); }

inline Ints and_or(Ints a, Ints b, Ints c) { return a & (b | c); }

inline unsigned lane_bits(Mask<float> mask) { return static_cast<unsigned>(_mm_movemask_ps(mask)); }
inline unsigned lane_bits(Mask<double> mask) { return static_cast<unsigned>(_mm_movemask_pd(mask)); }

inline Floats look_up16(Ints codes, const float* table) {
  return _mm_setr_ps(table[_mm_extract_epi32(codes, 0)], table[_mm_extract_epi32(codes, 1)],
                     table[_mm_extract_epi32(codes, 2)], table[_mm_extract_epi32(codes, 3)]);
}

inline Floats interleave_low(Floats a, Floats b) { return _mm_unpacklo_ps(a, b); }
inline Floats interleave_high(Floats a, Floats b) { return _mm_unpackhi_ps(a, b); }

}  // namespace WEIGHBRIDGE_ISA
}  // namespace weighbridge
