// Each code is worked out as a number in a double, and the codes are then laid end to end.
#include "kernels/simd/encoders.h"

#include "kernels/code_types.h"
#include "kernels/simd/float_rounding.h"

namespace weighbridge {
inline namespace WEIGHBRIDGE_ISA {
namespace {

using Words = Batch<std::uint64_t>;

constexpr std::size_t kChunkValues = 256;
constexpr std::size_t kGgmlBlockValues = 32;

// Adding this leaves an integer's two's complement in the low bits of the mantissa.
constexpr double kIntegerOrigin = 0x1.8p52;

template <class Narrow>
void narrow_fields(const std::uint64_t* __restrict fields, std::size_t count, std::byte* __restrict out) {
  for (std::size_t i = 0; i < count; ++i) {
    const auto field = static_cast<Narrow>(fields[i]);
    std::memcpy(out + i * sizeof field, &field, sizeof field);
  }
}

// The low `bits` bits of each field, lowest first. A field of zero follows the last.
void pack_fields(const std::uint64_t* fields, std::size_t count, unsigned bits, std::byte* out) {
  if (bits == 8) return narrow_fields<std::uint8_t>(fields, count, out);
  if (bits == 16) return narrow_fields<std::uint16_t>(fields, count, out);
  if (bits == 32) return narrow_fields<std::uint32_t>(fields, count, out);
  Byte packed[(kChunkValues + 1) * sizeof(std::uint64_t)];
  if (bits == 4) {
    for (std::size_t i = 0; i < (count + 1) / 2; ++i) {
      packed[i] = static_cast<Byte>((fields[2 * i] & 15) | fields[2 * i + 1] << 4);
    }
  } else {
    const std::uint64_t mask = (std::uint64_t{1} << bits) - 1;
    std::uint64_t pending = 0;
    for (std::size_t i = 0, bit = 0; i < count; ++i, bit += bits) {
      pending |= (fields[i] & mask) << bit % 8;
      std::memcpy(packed + bit / 8, &pending, sizeof pending);
      pending >>= (bit % 8 + bits) / 8 * 8;
    }
  }
  std::memcpy(out, packed, (count * bits + 7) / 8);
}

struct Coded {
  Doubles code;
  Mask<double> is_held;
};

// `code_of` must hold `padding`.
template <class CodeOf>
bool encode_each(const void* values, std::size_t count, unsigned bits, double padding, std::byte* out,
                 const CodeOf& code_of) {
  const auto* in = static_cast<const double*>(values);
  bool is_held = true;
  for (std::size_t done = 0; done < count; done += kChunkValues) {
    const std::size_t length = count - done < kChunkValues ? count - done : kChunkValues;
    std::uint64_t fields[kChunkValues + 1];
    Mask<double> held = all<double>(0) == all<double>(0);
    for (std::size_t i = 0; i < length; i += Doubles::size) {
      const Coded coded = code_of(load_up_to(in + done + i, length - i, padding));
      store(coded.code + all<double>(kIntegerOrigin), fields + i);
      held = held & coded.is_held;
    }
    fields[length] = 0;
    pack_fields(fields, length, bits, out + done / 8 * bits);
    is_held = is_held && xsimd::all(held);
  }
  return is_held;
}

bool encode_range(const void* values, std::size_t count, unsigned bits, double lowest, double highest, std::byte* out) {
  return encode_each(values, count, bits, 0, out, [&](Doubles x) {
    const Doubles code = clamped(xsimd::nearbyint(without_nan(x)), all<double>(lowest), all<double>(highest));
    return Coded{code, code == x};
  });
}

double two_to(int exponent) { return __builtin_ldexp(1.0, exponent); }

// The exponent and the first `mantissa_bits` of a magnitude, as one number.
Doubles leading_bits(Doubles magnitudes, int mantissa_bits) {
  const Words leading = bits_as<std::uint64_t>(magnitudes) >> (52 - mantissa_bits);
  return bits_as<double>(leading | bits_as<std::uint64_t>(all<double>(0x1p52))) - all<double>(0x1p52);
}

// Quantizes each block of 32, and calls write(scale, codes, block number).
template <class Write>
bool encode_blocks(const void* values, std::size_t count, const Quantizer& quantizer, const Write& write) {
  constexpr std::size_t kBlocks = kChunkValues / kGgmlBlockValues;
  const auto& scaling = built_for<ScaleKernels<double>, kIsa>();
  bool is_held = true;
  for (std::size_t done = 0; done < count; done += kChunkValues) {
    const double* in = static_cast<const double*>(values) + done;
    const std::size_t length = count - done < kChunkValues ? count - done : kChunkValues;
    double low[kBlocks] = {};
    double high[kBlocks] = {};
    double scales[kBlocks];
    double terms[kBlocks];
    double codes[kChunkValues];
    double reals[kChunkValues];
    scaling.widen_ranges(in, length, kGgmlBlockValues, low, high);
    scaling.find_scales(quantizer, low, high, kBlocks, scales, terms);
    if (quantizer.rule == Rule::Q4_0) scaling.settle_signs(in, length, kGgmlBlockValues, low, high, scales, terms);
    built_for<RoundingKernels<double>, kIsa>().round(quantizer, in, length, {scales, terms, kGgmlBlockValues}, codes,
                                                     reals);
    for (std::size_t i = 0; i < length; ++i) is_held &= __builtin_isfinite(in[i] - reals[i]) != 0;
    for (std::size_t first = 0; first < length; first += kGgmlBlockValues) {
      write(scales + first / kGgmlBlockValues, codes + first, (done + first) / kGgmlBlockValues);
    }
  }
  return is_held;
}

// ggml puts values i and i + 16 in byte i.
void encode_halves_apart(const double* codes, bool (*encode)(const void*, std::size_t, std::byte*), std::byte* out) {
  double paired[kGgmlBlockValues];
  for (std::size_t i = 0; i < kGgmlBlockValues; ++i) paired[i] = codes[i / 2 + i % 2 * kGgmlBlockValues / 2];
  encode(paired, kGgmlBlockValues, out);
}

constexpr auto kEncodeHalf = encode_float<5, 10, 15, Specials::Ieee>;

}  // namespace

bool encode_integers(const void* values, std::size_t count, unsigned bits, bool is_signed, std::byte* out) {
  const double codes = two_to(static_cast<int>(bits));
  const double lowest = is_signed ? -codes / 2 : 0;
  return encode_range(values, count, bits, lowest, lowest + codes - 1, out);
}

// Follows ml_dtypes. What is too large becomes infinity, or else NaN, or else the largest value.
bool encode_floats(const void* values, std::size_t count, const FloatLayout& layout, std::byte* out) {
  const int mantissa_bits = layout.mantissa_bits;
  const Specials specials = layout.specials;
  const double sign = two_to(layout.exponent_bits + mantissa_bits);
  const double binade = two_to(mantissa_bits);
  const double largest = sign - 1 - (specials == Specials::Ieee ? binade : specials == Specials::AllOnesIsNan ? 1 : 0);
  const double beyond = specials == Specials::None ? largest : largest + 1;
  const double nan = specials == Specials::Ieee ? beyond + binade / 2 : beyond;
  const double least_normal = two_to(1 - layout.bias);
  const FloatRounder<double> round({mantissa_bits, least_normal});
  const auto bits = static_cast<unsigned>(1 + layout.exponent_bits + mantissa_bits);
  return encode_each(values, count, bits, 0, out, [&](Doubles x) {
    const Doubles rounded = round(xsimd::abs(without_nan(x)));
    const Doubles nearest =
        xsimd::select(rounded < all<double>(least_normal), rounded * all<double>(binade / least_normal),
                      leading_bits(rounded, mantissa_bits) - all<double>((1023 - layout.bias) * binade));
    const Doubles magnitude =
        xsimd::select(xsimd::isnan(x), all<double>(nan), xsimd::min(nearest, all<double>(beyond)));
    Mask<double> is_negative = with_sign_of(all<double>(1), x) < all<double>(0);
    if (specials == Specials::NegativeZeroIsNan) {
      is_negative = is_negative & (magnitude > all<double>(0)) & (magnitude < all<double>(sign));
    }
    Mask<double> is_held = is_finite(x) & (nearest <= all<double>(largest));
    if (specials != Specials::None) is_held = is_held | xsimd::isnan(x);
    if (specials == Specials::Ieee) is_held = is_held | (xsimd::abs(x) == all<double>(__builtin_inf()));
    return Coded{xsimd::select(is_negative, magnitude + all<double>(sign), magnitude), is_held};
  });
}

bool encode_bool(const void* values, std::size_t count, std::byte* out) {
  return encode_range(values, count, 8, 0, 1, out);
}

bool encode_64_bits(const void* values, std::size_t count, std::byte* out) {
  if (count > 0) std::memcpy(out, values, 8 * count);
  return true;
}

// Powers of two, with ties rounded up. There is neither a sign nor a zero.
bool encode_e8m0(const void* values, std::size_t count, std::byte* out) {
  return encode_each(values, count, 8, 1, out, [](Doubles x) {
    const Doubles halves = leading_bits(xsimd::abs(x), 1);
    const Doubles code = xsimd::ceil(halves * all<double>(0.5)) - all<double>(1023 - 127);
    const Mask<double> fits = (x > all<double>(0)) & (code >= all<double>(0)) & (code < all<double>(255));
    return Coded{xsimd::select(fits, code, all<double>(255)), fits | xsimd::isnan(x)};
  });
}

bool encode_q4_0(const void* values, std::size_t count, std::byte* out) {
  return encode_blocks(values, count, kQ4_0Quantizer,
                       [out](const double* scale, const double* codes, std::size_t block) {
                         kEncodeHalf(scale, 1, out + 18 * block);
                         encode_halves_apart(codes, encode_integer<4, false>, out + 18 * block + 2);
                       });
}

bool encode_q8_0(const void* values, std::size_t count, std::byte* out) {
  return encode_blocks(values, count, kQ8_0Quantizer,
                       [out](const double* scale, const double* codes, std::size_t block) {
                         kEncodeHalf(scale, 1, out + 34 * block);
                         encode_integer<8, true>(codes, kGgmlBlockValues, out + 34 * block + 2);
                       });
}

bool encode_mxfp4(const void* values, std::size_t count, std::byte* out) {
  return encode_blocks(values, count, kMxfp4Quantizer,
                       [out](const double* scale, const double* codes, std::size_t block) {
                         encode_e8m0(scale, 1, out + 17 * block);
                         encode_halves_apart(codes, encode_float<2, 1, 1, Specials::None>, out + 17 * block + 1);
                       });
}

}  // namespace WEIGHBRIDGE_ISA

template <>
const BitStringKernels& built_for<BitStringKernels, kIsa>() {
  static constexpr BitStringKernels kTable{encode_integers};
  return kTable;
}

}  // namespace weighbridge
