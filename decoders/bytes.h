#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace weighbridge {

// Borrowed, untrusted bytes. Every length read from a file passes through `slice`.
// `what` names the thing in the error: "<what> needs bytes ... but only ... are there".
class Bytes {
 public:
  Bytes() = default;
  Bytes(const void* data, std::uint64_t size) : data_(static_cast<const std::byte*>(data)), size_(size) {}
  explicit Bytes(std::string_view text) : Bytes(text.data(), text.size()) {}

  const std::byte* data() const { return data_; }
  const std::byte* end() const { return data_ + size_; }
  std::uint64_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  std::string_view text() const { return {reinterpret_cast<const char*>(data_), size_}; }

  bool holds(std::uint64_t offset, std::uint64_t length) const {
    return offset <= size_ && length <= size_ - offset;  // Subtract: offset + length can wrap.
  }
  Bytes slice(std::uint64_t offset, std::uint64_t length, std::string_view what) const {
    if (!holds(offset, length)) cut_short(offset, length, what);
    return {data_ + offset, length};
  }
  Bytes from(std::uint64_t offset, std::string_view what) const {
    return slice(offset, size_ - std::min(offset, size_), what);
  }
  template <class T>
  T read(std::uint64_t offset, std::string_view what, std::endian order = std::endian::little) const {
    std::array<std::byte, sizeof(T)> raw{};
    std::memcpy(raw.data(), slice(offset, sizeof(T), what).data(), sizeof(T));
    if (order != std::endian::native) std::reverse(raw.begin(), raw.end());
    return std::bit_cast<T>(raw);
  }

 private:
  [[noreturn]] void cut_short(std::uint64_t offset, std::uint64_t length, std::string_view what) const;

  const std::byte* data_ = nullptr;
  std::uint64_t size_ = 0;
};

// These throw Failure::Damaged when the result passes 2^60, which leaves room to count it in bytes.
std::uint64_t checked_product(std::uint64_t a, std::uint64_t b, std::string_view what);
std::uint64_t checked_sum(std::uint64_t a, std::uint64_t b, std::string_view what);

constexpr std::uint64_t divide_up(std::uint64_t a, std::uint64_t b) { return a / b + (a % b != 0 ? 1 : 0); }

}  // namespace weighbridge
