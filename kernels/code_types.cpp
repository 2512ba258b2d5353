#include "kernels/code_types.h"

#include <array>
#include <cstring>
#include <numeric>
#include <utility>

#include "kernels/dispatch.h"

namespace weighbridge {
namespace {

constexpr unsigned kLeastBits = 9;
constexpr unsigned kMostBits = 47;

template <class T>
[[gnu::noinline]] void decode_bit_string(const std::byte* in, std::size_t count, unsigned bits, bool is_signed,
                                         T* out) {
  const std::uint64_t sign = is_signed ? std::uint64_t{1} << (bits - 1) : 0;
  const std::uint64_t mask = (std::uint64_t{1} << bits) - 1;
  std::uint64_t pending = 0;
  unsigned held = 0;
  for (std::size_t i = 0; i < count; ++i, pending >>= bits, held -= bits) {
    for (; held < bits; held += 8) pending |= std::to_integer<std::uint64_t>(*in++) << held;
    const auto value = static_cast<T>(static_cast<std::int64_t>(((pending & mask) ^ sign) - sign));
    std::memcpy(out + i, &value, sizeof value);
  }
}

template <unsigned kBits, bool kSigned>
struct BitString {
  using Value = std::conditional_t<kBits <= 16, float, double>;
  static constexpr std::uint16_t kValues = 8 / std::gcd(kBits, 8U);
  static constexpr char kName[] = {'u', 'i', 'n', 't', '0' + (kBits < 10 ? kBits : kBits / 10), '0' + kBits % 10};

  static void decode(const std::byte* blocks, std::size_t count, void* out) {
    decode_bit_string(blocks, count * kValues, kBits, kSigned, static_cast<Value*>(out));
  }
  static bool encode(const void* values, std::size_t count, std::byte* out) {
    return kernels<BitStringKernels>().encode(values, count, kBits, kSigned, out);
  }
  static constexpr ElementType row() {
    return {.name = std::string_view(kName, kBits < 10 ? 5 : 6).substr(kSigned ? 1 : 0),
            .family = kSigned ? Family::Signed : Family::Unsigned,
            .lane = kBits <= 16 ? Lane::Float32 : Lane::Float64,
            .block_values = kValues,
            .block_bytes = kBits * kValues / 8,
            .decode = decode,
            .encode = encode};
  }
};

template <unsigned... kStep>
constexpr auto rows_of(std::integer_sequence<unsigned, kStep...> /*steps*/) {
  return std::array{BitString<kLeastBits + kStep, true>::row()..., BitString<kLeastBits + kStep, false>::row()...};
}

constexpr auto kRows = rows_of(std::make_integer_sequence<unsigned, kMostBits - kLeastBits + 1>());

}  // namespace

const ElementType* find_code_type(std::string_view name) {
  const ElementType* usual = find_element_type(name);
  for (const ElementType& row : kRows) {
    if (row.name == name && (usual == nullptr || usual->lane != row.lane)) return &row;
  }
  return usual;
}

}  // namespace weighbridge
