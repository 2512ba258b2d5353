#include <numeric>

#include "kernels/simd/deviation_sums.h"
#include "kernels/simd/encoders.h"
#include "kernels/simd/ggml_codebook_codecs.h"
#include "kernels/simd/group_sums.h"

namespace weighbridge {
namespace {

using Encode = decltype(ElementType::encode);
using Sum = decltype(ElementType::sum);

template <class Codec>
constexpr ElementType plain(std::string_view name, Family family, Encode encode = nullptr, Sum sum = nullptr) {
  constexpr std::uint16_t kBits = Codec::kBytes / 4;
  constexpr std::uint16_t kValues = 8 / std::gcd(kBits, 8);
  constexpr std::uint16_t kBytes = kBits * kValues / 8;
  return {name, family, Lane::Float32, kValues, kBytes, decode_blocks<Codec, kValues, kBytes>, encode, sum};
}

// A codec that reads no further than its step can be summed where it lies.
template <class Codec>
constexpr ElementType summed(std::string_view name, Family family, Encode encode) {
  return plain<Codec>(name, family, encode, sum_blocks<Codec>);
}

template <int kBits>
constexpr ElementType signed_integer(std::string_view name, Sum sum = nullptr) {
  return plain<Plain<kBits, as_integer, true>>(name, Family::Signed, encode_integer<kBits, true>, sum);
}

template <int kBits>
constexpr ElementType unsigned_integer(std::string_view name, Sum sum = nullptr) {
  return plain<Plain<kBits, as_integer, false>>(name, Family::Unsigned, encode_integer<kBits, false>, sum);
}

template <int kBytes, bool kSigned>
constexpr ElementType wide_integer(std::string_view name) {
  return {name,
          kSigned ? Family::Signed : Family::Unsigned,
          Lane::Float64,
          1,
          kBytes,
          WideInteger<kBytes, kSigned>::decode,
          encode_integer<8 * kBytes, kSigned>,
          sum_wide<WideInteger<kBytes, kSigned>>};
}

template <int kExponentBits, int kMantissaBits, int kBias, Specials kSpecials>
constexpr ElementType narrow_float(std::string_view name) {
  using Codec = Plain<1 + kExponentBits + kMantissaBits, small_float<kExponentBits, kMantissaBits, kBias, kSpecials>>;
  return plain<Codec>(name, Family::Float, encode_float<kExponentBits, kMantissaBits, kBias, kSpecials>);
}

template <class Codec>
constexpr ElementType block(std::string_view name, Encode encode = nullptr, Sum sum = nullptr) {
  return {.name = name,
          .family = Family::Block,
          .lane = Lane::Float32,
          .block_values = Codec::kValues,
          .block_bytes = Codec::kBytes,
          .decode = decode_blocks<Codec, Codec::kValues, Codec::kBytes>,
          .encode = encode,
          .sum = sum,
          .decode_field = decode_field<Codec>,
          .half_fields = {Codec::kHalves[0], Codec::kHalves[1]}};
}

// For the block types that hold most of a usual model.
template <class Codec>
constexpr ElementType common_block(std::string_view name, Encode encode = nullptr) {
  return block<Codec>(name, encode, sum_groups<Codec>);
}

using InterleavedNibbles = Plain<4, as_integer, false, Interleaved>;

// The most used come first: look-ups go down the list.
constexpr ElementType kRows[] = {
    summed<Plain<32, as_float32>>("float32", Family::Float, encode_float<8, 23, 127, Specials::Ieee>),
    summed<Float16>("float16", Family::Float, encode_float<5, 10, 15, Specials::Ieee>),
    plain<Plain<16, as_bfloat16>>("bfloat16", Family::Float, encode_float<8, 7, 127, Specials::Ieee>,
                                  sum_blocks<Bfloat16Unordered>),
    signed_integer<8>("int8", sum_bytes<true>),
    unsigned_integer<8>("uint8", sum_bytes<false>),
    wide_integer<4, true>("int32"),
    {"int64", Family::Signed, Lane::Int64, 1, 8, copy_64_bits, encode_64_bits},
    {"uint64", Family::Unsigned, Lane::Uint64, 1, 8, copy_64_bits, encode_64_bits},
    {"float64", Family::Float, Lane::Float64, 1, 8, copy_64_bits, encode_64_bits},
    plain<Plain<8, as_bool>>("bool", Family::Bool, encode_bool),
    signed_integer<2>("int2"),
    signed_integer<3>("int3"),
    signed_integer<4>("int4"),
    signed_integer<5>("int5"),
    signed_integer<6>("int6"),
    signed_integer<7>("int7"),
    signed_integer<16>("int16"),
    signed_integer<24>("int24"),
    wide_integer<6, true>("int48"),
    unsigned_integer<2>("uint2"),
    unsigned_integer<3>("uint3"),
    unsigned_integer<4>("uint4"),
    unsigned_integer<5>("uint5"),
    unsigned_integer<6>("uint6"),
    unsigned_integer<7>("uint7"),
    unsigned_integer<16>("uint16"),
    unsigned_integer<24>("uint24"),
    wide_integer<4, false>("uint32"),
    wide_integer<6, false>("uint48"),
    narrow_float<4, 3, 7, Specials::AllOnesIsNan>("float8_e4m3fn"),
    narrow_float<4, 3, 8, Specials::NegativeZeroIsNan>("float8_e4m3fnuz"),
    narrow_float<5, 2, 15, Specials::Ieee>("float8_e5m2"),
    narrow_float<5, 2, 16, Specials::NegativeZeroIsNan>("float8_e5m2fnuz"),
    plain<Plain<8, as_e8m0>>("float8_e8m0", Family::Float, encode_e8m0),
    narrow_float<2, 3, 1, Specials::None>("float6_e2m3"),
    narrow_float<3, 2, 3, Specials::None>("float6_e3m2"),
    plain<Plain<4, as_e2m1>>("float4_e2m1", Family::Float, encode_float<2, 1, 1, Specials::None>),
    plain<Plain<32, as_float32>>("bfloat16_wide", Family::Float),
    plain<Plain<4, as_integer, false, HighFirst>>("uint4_high_first", Family::Unsigned),
    {"uint4_interleaved", Family::Unsigned, Lane::Float32, 8, 4, decode_blocks<InterleavedNibbles, 8, 4>},
    common_block<Q4_0>("q4_0", encode_q4_0),
    block<Q4_1>("q4_1"),
    block<Q5_0>("q5_0"),
    block<Q5_1>("q5_1"),
    common_block<Q8<2>>("q8_0", encode_q8_0),
    block<Q8<4>>("q8_1"),
    block<Q2_K>("q2_k"),
    block<Q3_K>("q3_k"),
    common_block<Q45_K<false>>("q4_k"),
    common_block<Q45_K<true>>("q5_k"),
    common_block<Q6_K>("q6_k"),
    block<Q8_K>("q8_k"),
    block<Iq1S>("iq1_s"),
    block<Iq1M>("iq1_m"),
    block<Iq2Xxs>("iq2_xxs"),
    block<Iq2Xs>("iq2_xs"),
    block<Iq2S>("iq2_s"),
    block<Iq3Xxs>("iq3_xxs"),
    block<Iq3S>("iq3_s"),
    block<Iq4Nl>("iq4_nl"),
    block<Iq4Xs>("iq4_xs"),
    block<Tq1_0>("tq1_0"),
    block<Tq2_0>("tq2_0"),
    block<Mxfp4>("mxfp4", encode_mxfp4),
    block<Nvfp4>("nvfp4"),
    block<Q1_0>("q1_0"),
    block<Q2_0>("q2_0"),
};

}  // namespace

template <>
const TypeTable& built_for<TypeTable, kIsa>() {
  static constexpr TypeTable kTable{kRows};
  return kTable;
}

}  // namespace weighbridge
