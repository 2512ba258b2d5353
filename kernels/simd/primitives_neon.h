// Part of simd.h, which describes these.
#pragma once

// xsimd 8.1 divides floats as 32-bit Arm must, by an estimate of the inverse, which is off in the last bits.
template <>
inline weighbridge::Floats& weighbridge::Floats::operator/=(const batch& other) noexcept {
  return *this = vdivq_f32(*this, other);
}

namespace weighbridge {
inline namespace WEIGHBRIDGE_ISA {

inline Ints widen_u8(const Byte* p) {
  return vreinterpretq_s32_u32(vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(read<std::uint32_t>(p))))));
}
inline Ints widen_i8(const Byte* p) { return vmovl_s16(vget_low_s16(vmovl_s8(vcreate_s8(read<std::uint32_t>(p))))); }
inline Ints widen_u16(const Byte* p) { return vreinterpretq_s32_u32(vmovl_u16(read<uint16x4_t>(p))); }
inline Ints widen_i16(const Byte* p) { return vmovl_s16(read<int16x4_t>(p)); }

template <class Row>
inline Ints widen_octets(const Row& row, int i) {
  return vmovl_s16(vget_low_s16(vmovl_s8(vcreate_s8(row(i / 8) >> (i % 8 * 8)))));
}

inline Floats load_parts(const void* from, std::size_t /*stride*/) { return load<float>(from); }

inline Ints shuffle_bytes(Floats parts, const Byte* pattern) {
  return vreinterpretq_s32_u8(vqtbl1q_u8(vreinterpretq_u8_f32(parts), vld1q_u8(pattern)));
}

inline Floats load_halves(const Byte* p) { return vcvt_f32_f16(read<float16x4_t>(p)); }
inline Floats half_at(const Byte* p) { return vcvt_f32_f16(vreinterpret_f16_u16(vdup_n_u16(read<std::uint16_t>(p)))); }

inline Doubles low_doubles(Floats values) { return vcvt_f64_f32(vget_low_f32(values)); }
inline Doubles high_doubles(Floats values) { return vcvt_high_f64_f32(values); }
inline Floats narrow(Doubles low, Doubles high) { return vcvt_high_f32_f64(vcvt_f32_f64(low), high); }

inline Floats multiply_add(Floats a, Floats b, Floats c) { return vfmaq_f32(c, a, b); }
inline Doubles multiply_add(Doubles a, Doubles b, Doubles c) { return vfmaq_f64(c, a, b); }
inline Ints add_pair_products(Shorts a, Shorts b) {
  return vpaddq_s32(vmull_s16(vget_low_s16(a), vget_low_s16(b)), vmull_high_s16(a, b));
}
inline Shorts add_byte_products(Chars a, Chars b) {
  const uint8x16_t wide = vreinterpretq_u8_s8(a);
  return vpaddq_s16(vmulq_s16(vreinterpretq_s16_u16(vmovl_u8(vget_low_u8(wide))), vmovl_s8(vget_low_s8(b))),
                    vmulq_s16(vreinterpretq_s16_u16(vmovl_high_u8(wide)), vmovl_high_s8(b)));
}

inline Ints count_where(Ints counter, Mask<float> mask) { return vsubq_s32(counter, vreinterpretq_s32_u32(mask)); }
inline Ints count_where(Ints counter, Mask<double> mask) {
  return vreinterpretq_s32_u64(vsubq_u64(vreinterpretq_u64_s32(counter), mask));
}
inline Chars count_equal_bytes(Chars counter, Chars a, Chars b) {
  return vsubq_s8(counter, vreinterpretq_s8_u8(vceqq_s8(a, b)));
}

inline Ints and_or(Ints a, Ints b, Ints c) { return a & (b | c); }

inline unsigned lane_bits(Mask<float> mask) { return vaddvq_u32(vandq_u32(mask, uint32x4_t{1, 2, 4, 8})); }
inline unsigned lane_bits(Mask<double> mask) {
  return static_cast<unsigned>(vaddvq_u64(vandq_u64(mask, uint64x2_t{1, 2})));
}

inline Floats look_up16(Ints codes, const float* table) {
  const int32x4_t byte_indices = vmlaq_n_s32(vdupq_n_s32(0x03020100), codes, 0x04040404);
  return vreinterpretq_f32_u8(vqtbl4q_u8(read<uint8x16x4_t>(table), vreinterpretq_u8_s32(byte_indices)));
}

inline Floats interleave_low(Floats a, Floats b) { return vzip1q_f32(a, b); }
inline Floats interleave_high(Floats a, Floats b) { return vzip2q_f32(a, b); }

}  // namespace WEIGHBRIDGE_ISA
}  // namespace weighbridge
