// Part of simd.h.
#pragma once

namespace weighbridge {
inline namespace WEIGHBRIDGE_ISA {

// Which codes of a small float are not numbers.
enum class Specials : std::uint8_t {
  None,
  Ieee,               // The top exponent holds infinity and NaN.
  AllOnesIsNan,       // "fn"
  NegativeZeroIsNan,  // "fnuz"
};

// A sign, then exponent and mantissa bits. No step touches a subnormal float32, which is slow on some processors.
template <int kExponentBits, int kMantissaBits, int kBias, Specials kSpecials>
inline Floats small_float(Ints codes) {
  constexpr int kSignBit = kExponentBits + kMantissaBits;
  constexpr int kLargest = (1 << kSignBit) - 1;
  constexpr float kLeastNormal = 1.0F / static_cast<float>(1LL << (kBias - 1));
  const Ints nan(0x7FC00000);

  const Ints magnitude = codes & Ints(kLargest);
  const Floats as_normal = bits_as<float>((magnitude << (23 - kMantissaBits)) + Ints((127 - kBias) << 23));
  // The second is exact for a subnormal code, and the lesser only then.
  Ints bits = bits_as<std::int32_t>(xsimd::min(as_normal, as_normal * Floats(2.0F) - Floats(kLeastNormal)));
  if constexpr (kSpecials == Specials::Ieee) {
    bits = xsimd::select(magnitude < Ints(kLargest + 1 - (1 << kMantissaBits)), bits, bits | Ints(0x7F800000));
  } else if constexpr (kSpecials == Specials::AllOnesIsNan) {
    bits = xsimd::select(magnitude == Ints(kLargest), nan, bits);
  } else if constexpr (kSpecials == Specials::NegativeZeroIsNan) {
    bits = xsimd::select(codes == Ints(1 << kSignBit), nan, bits);
  }
  return bits_as<float>(bits | ((codes >> kSignBit) << 31));
}

}  // namespace WEIGHBRIDGE_ISA
}  // namespace weighbridge
