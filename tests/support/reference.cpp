#include "tests/support/reference.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <map>

#include "kernels/ggml_codebooks.h"

namespace weighbridge::testing {
namespace {

std::uint64_t bit_field(const std::uint8_t* bytes, std::uint64_t first, unsigned count) {
  std::uint64_t field = 0;
  for (unsigned k = 0; k < count; ++k) field |= std::uint64_t{(bytes[(first + k) / 8] >> (first + k) % 8) & 1U} << k;
  return field;
}

double small_float(std::uint64_t code, int exponent_bits, int mantissa_bits, int bias, bool is_ieee = false) {
  const auto mantissa = static_cast<double>(code & ((1ULL << mantissa_bits) - 1));
  const int exponent = static_cast<int>(code >> mantissa_bits) & ((1 << exponent_bits) - 1);
  double magnitude = exponent == 0 ? std::ldexp(mantissa, 1 - bias - mantissa_bits)
                                   : std::ldexp(1 + std::ldexp(mantissa, -mantissa_bits), exponent - bias);
  if (is_ieee && exponent == (1 << exponent_bits) - 1) magnitude = mantissa == 0 ? INFINITY : NAN;
  return (code >> (exponent_bits + mantissa_bits)) != 0 ? -magnitude : magnitude;
}

double float_value(std::string_view name, std::uint64_t code) {
  if (name == "float64") return small_float(code, 11, 52, 1023, true);
  if (name == "float32" || name == "bfloat16_wide") return small_float(code, 8, 23, 127, true);
  if (name == "bfloat16") return small_float(code, 8, 7, 127, true);
  if (name == "float16") return small_float(code, 5, 10, 15, true);
  if (name == "float8_e5m2") return small_float(code, 5, 2, 15, true);
  if (name == "float8_e4m3fn") return (code & 0x7F) == 0x7F ? NAN : small_float(code, 4, 3, 7);
  if (name == "float8_e4m3fnuz") return code == 0x80 ? NAN : small_float(code, 4, 3, 8);
  if (name == "float8_e5m2fnuz") return code == 0x80 ? NAN : small_float(code, 5, 2, 16);
  if (name == "float8_e8m0") return code == 0xFF ? NAN : std::ldexp(1.0, static_cast<int>(code) - 127);
  if (name == "float6_e2m3") return small_float(code, 2, 3, 1);
  if (name == "float6_e3m2") return small_float(code, 3, 2, 3);
  return small_float(code, 2, 1, 1);
}

// Element i of one ggml block. s, g and e number its runs of 32, 16 and 8.
struct Element {
  const std::uint8_t* block;
  int i;
  int s = i / 32;
  int g = i / 16;
  int e = i / 8;

  int bits(int byte, int first, int count) const { return static_cast<int>(bit_field(block + byte, first, count)); }
  int byte(int at) const { return block[at]; }
  int signed_byte(int at) const { return static_cast<std::int8_t>(block[at]); }
  float half(int at) const { return static_cast<float>(float_value("float16", bits(at, 0, 16))); }
  int nibble(int at, int k, int width) const {
    return bits(at + k / (2 * width) * width + k % width, 4 * (k / width % 2), 4);
  }
  int two(int at) const { return bits(at + i / 128 * 32 + i % 32, 2 * (s % 4), 2); }
  int sign(int mask) const { return (mask >> i % 8 & 1) != 0 ? -1 : 1; }
  int even_sign(int seven) const { return sign(seven | (std::popcount(static_cast<unsigned>(seven)) % 2) << 7); }
  template <class Row>
  int entry(Row row) const {
    return static_cast<int>(row >> (8 * (i % sizeof(Row))) & 0xFF);
  }
  float iq1(int row, int is_lowered) const {
    return static_cast<float>(entry(kIq1sRows[row]) - 1) + (is_lowered != 0 ? -0.125F : 0.125F);
  }

  float k_quant(int code) const {
    const int scale = s < 4 ? bits(4 + s, 0, 6) : bits(8 + s, 0, 4) + 16 * bits(s, 6, 2);
    const int minimum = s < 4 ? bits(8 + s, 0, 6) : bits(8 + s, 4, 4) + 16 * bits(4 + s, 6, 2);
    return half(0) * scale * code - half(2) * minimum;
  }
  float iq1_m_scale() const {
    int code = 0;
    for (int k = 0; k < 4; ++k) code |= bits(48 + 2 * k, 12, 4) << (4 * k);
    return static_cast<float>(float_value("float16", code));
  }
  int trit() const {
    const int at = i < 160 ? i % 32 : i < 240 ? 32 + i % 16 : 48 + i % 4;
    const int digit = i < 160 ? s : i < 240 ? (i - 160) / 16 : (i - 240) / 4;
    return byte(at) * static_cast<int>(std::lround(std::pow(3, digit))) % 256 * 3 / 256;
  }
};

constexpr int kNonLinear[] = {-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113};

const std::map<std::string_view, std::function<float(const Element&)>>& block_formulas() {
  using X = const Element&;
  static const std::map<std::string_view, std::function<float(X)>> formulas = {
      {"q4_0", [](X x) { return x.half(0) * (x.nibble(2, x.i, 16) - 8); }},
      {"q4_1", [](X x) { return x.half(0) * x.nibble(4, x.i, 16) + x.half(2); }},
      {"q5_0", [](X x) { return x.half(0) * (x.nibble(6, x.i, 16) + 16 * x.bits(2, x.i, 1) - 16); }},
      {"q5_1", [](X x) { return x.half(0) * (x.nibble(8, x.i, 16) + 16 * x.bits(4, x.i, 1)) + x.half(2); }},
      {"q8_0", [](X x) { return x.half(0) * x.signed_byte(2 + x.i); }},
      {"q8_1", [](X x) { return x.half(0) * x.signed_byte(4 + x.i); }},
      {"q2_k", [](X x) { return x.half(80) * x.bits(x.g, 0, 4) * x.two(16) - x.half(82) * x.bits(x.g, 4, 4); }},
      {"q3_k",
       [](X x) {
         return x.half(108) * (x.nibble(96, x.g, 8) + 16 * x.bits(104 + x.g % 4, 2 * (x.g / 4), 2) - 32) *
                (x.two(32) + 4 * x.bits(x.i % 32, x.s, 1) - 4);
       }},
      {"q4_k", [](X x) { return x.k_quant(x.nibble(16, x.i, 32)); }},
      {"q5_k", [](X x) { return x.k_quant(x.nibble(48, x.i, 32) + 16 * x.bits(16 + x.i % 32, x.s, 1)); }},
      {"q6_k",
       [](X x) { return x.half(208) * x.signed_byte(192 + x.g) * (x.nibble(0, x.i, 64) + 16 * x.two(128) - 32); }},
      {"q8_k", [](X x) { return std::bit_cast<float>(x.bits(0, 0, 32)) * x.signed_byte(4 + x.i); }},
      {"iq2_xxs",
       [](X x) {
         return x.half(0) * (0.5F + x.bits(6 + 8 * x.s, 28, 4)) * 0.25F *
                x.entry(kIq2xxsRows[x.byte(2 + 8 * x.s + x.e % 4)]) *
                x.even_sign(x.bits(6 + 8 * x.s, 7 * (x.e % 4), 7));
       }},
      {"iq2_xs",
       [](X x) {
         return x.half(0) * (0.5F + x.bits(66, 4 * x.g, 4)) * 0.25F * x.entry(kIq2xsRows[x.bits(2 + 2 * x.e, 0, 9)]) *
                x.even_sign(x.bits(2 + 2 * x.e, 9, 7));
       }},
      {"iq2_s",
       [](X x) {
         return x.half(0) * (0.5F + x.bits(74, 4 * x.g, 4)) * 0.25F *
                x.entry(kIq2sRows[x.byte(2 + x.e) + 256 * x.bits(66, 2 * x.e, 2)]) * x.sign(x.byte(34 + x.e));
       }},
      {"iq3_xxs",
       [](X x) {
         return x.half(0) * (0.5F + x.bits(66 + 4 * x.s, 28, 4)) * 0.5F * x.entry(kIq3xxsRows[x.byte(2 + x.i / 4)]) *
                x.even_sign(x.bits(66 + 4 * x.s, 7 * (x.e % 4), 7));
       }},
      {"iq3_s",
       [](X x) {
         return x.half(0) * (1 + 2 * x.bits(106, 4 * x.s, 4)) *
                x.entry(kIq3sRows[x.byte(2 + x.i / 4) + 256 * x.bits(66, x.i / 4, 1)]) * x.sign(x.byte(74 + x.e));
       }},
      {"iq1_s",
       [](X x) {
         return x.half(0) * (1 + 2 * x.bits(34 + 2 * x.s, 12, 3)) *
                x.iq1(x.byte(2 + x.e) + 256 * x.bits(34 + 2 * x.s, 3 * (x.e % 4), 3), x.bits(34 + 2 * x.s, 15, 1));
       }},
      {"iq1_m",
       [](X x) {
         return x.iq1_m_scale() * (1 + 2 * x.bits(48 + 2 * (x.g / 4), 3 * (x.g % 4), 3)) *
                x.iq1(x.byte(x.e) + 256 * x.bits(32, 4 * x.e, 3), x.bits(32, 4 * x.e + 3, 1));
       }},
      {"iq4_nl", [](X x) { return x.half(0) * kNonLinear[x.nibble(2, x.i, 16)]; }},
      {"iq4_xs",
       [](X x) {
         return x.half(0) * (x.bits(4, 4 * x.s, 4) + 16 * x.bits(2, 2 * x.s, 2) - 32) *
                kNonLinear[x.nibble(8, x.i, 16)];
       }},
      {"tq1_0", [](X x) { return x.half(52) * (x.trit() - 1); }},
      {"tq2_0", [](X x) { return x.half(64) * (x.two(0) - 1); }},
      {"mxfp4",
       [](X x) { return static_cast<float>(std::ldexp(small_float(x.nibble(1, x.i, 16), 2, 1, 1), x.byte(0) - 127)); }},
      {"nvfp4",
       [](X x) {
         return static_cast<float>((x.byte(x.g) == 0x7F ? 0 : small_float(x.byte(x.g) & 0x7F, 4, 3, 7)) *
                                   small_float(x.nibble(4, x.i, 8), 2, 1, 1));
       }},
      {"q1_0", [](X x) { return x.half(0) * (2 * x.bits(2, x.i, 1) - 1); }},
      {"q2_0", [](X x) { return x.half(0) * (x.bits(2, 2 * x.i, 2) - 1); }},
  };
  return formulas;
}

}  // namespace

long double reference_value(const ElementType& type, const std::uint8_t* bytes, std::uint64_t index) {
  if (type.family == Family::Block) {
    return block_formulas().at(type.name)(
        {bytes + index / type.block_values * type.block_bytes, static_cast<int>(index % type.block_values)});
  }
  constexpr std::uint64_t kAwqOrder[] = {0, 4, 1, 5, 2, 6, 3, 7};
  if (type.name == "uint4_high_first") index ^= 1;
  if (type.name == "uint4_interleaved") index = index / 8 * 8 + kAwqOrder[index % 8];
  const auto bits = static_cast<unsigned>(type.bits_per_value());
  const std::uint64_t code = bit_field(bytes, index * bits, bits);
  if (type.family == Family::Float) return float_value(type.name, code);
  if (type.family == Family::Bool) return code != 0 ? 1 : 0;
  const bool is_negative = type.family == Family::Signed && code >> (bits - 1) != 0;
  return static_cast<long double>(code) - (is_negative ? std::ldexp(1.0L, static_cast<int>(bits)) : 0);
}

}  // namespace weighbridge::testing
