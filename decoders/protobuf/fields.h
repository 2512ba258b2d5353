#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "decoders/bytes.h"
#include "decoders/value.h"

// Walks protobuf messages in place. Generated classes would copy every weight, and stop at 2 GiB.
namespace weighbridge::protobuf {

enum class Wire : std::uint8_t { Varint = 0, Fixed64 = 1, Delimited = 2, Fixed32 = 5 };

// Each getter throws Failure::Damaged when the field has another wire type.
struct Field {
  std::uint32_t number = 0;
  Wire wire = Wire::Varint;
  std::uint64_t bits = 0;    // The number itself, or the length that a delimited field declares.
  Bytes content;             // What there is of a delimited field.
  std::string_view message;  // The message that holds it, for errors.

  std::int64_t integer() const { return static_cast<std::int64_t>(expect(Wire::Varint).bits); }
  std::int32_t int32() const { return static_cast<std::int32_t>(integer()); }
  float float32() const { return std::bit_cast<float>(static_cast<std::uint32_t>(expect(Wire::Fixed32).bits)); }
  double float64() const { return std::bit_cast<double>(expect(Wire::Fixed64).bits); }
  Bytes bytes() const { return expect(Wire::Delimited).content; }
  std::string_view text() const { return bytes().text(); }
  const Field& expect(Wire wanted) const;
};

// The fields of one message, for a range-based for. Throws Failure::Damaged, naming the message `what`.
class Fields {
 public:
  Fields(Bytes message, std::string_view what) : message_(message) { field_.message = what; }

  // For recognising a format: the next field even if it is cut short, or none where no field starts. Never throws.
  const Field* try_next();
  bool at_end() const { return position_ >= message_.size(); }

  struct Iterator {
    Fields* fields;  // Null at the end.
    const Field& operator*() const { return fields->field_; }
    void operator++() { fields = fields->next() ? fields : nullptr; }
    bool operator==(const Iterator&) const = default;
  };
  Iterator begin() { return {next() ? this : nullptr}; }
  static Iterator end() { return {nullptr}; }

 private:
  bool next();

  Bytes message_;
  std::uint64_t position_ = 0;
  Field field_;
};

// The content of the last delimited field `number`; empty when there is none.
Bytes bytes_field(Bytes message, std::uint32_t number, std::string_view what);

// Appends the low `width` bytes of each number in one occurrence of a repeated field, packed or not.
void append_narrowed(const Field& field, Wire element, std::size_t width, std::string& out);

template <class T>
inline constexpr Wire kWireOf = std::is_integral_v<T> ? Wire::Varint
                                : sizeof(T) == 4      ? Wire::Fixed32
                                                      : Wire::Fixed64;

template <class T>
void append_numbers(const Field& field, std::vector<T>& out) {
  std::string raw;
  append_narrowed(field, kWireOf<T>, sizeof(T), raw);
  if (raw.empty()) return;
  const std::size_t first = out.size();
  out.resize(first + raw.size() / sizeof(T));
  std::memcpy(out.data() + first, raw.data(), raw.size());
}

// Attributes may hold whole programs and tables. Beyond these sizes they are shown as {"bytes"} or {"count"}.
inline constexpr std::size_t kMaxShownText = 4096;
inline constexpr std::size_t kMaxShownItems = 256;
Value shown_bytes(std::uint64_t size);
Value shown_text(std::string_view text);

class ShownList {
 public:
  void add(Value item) {
    if (++count_ <= kMaxShownItems) items_.push_back(std::move(item));
  }
  template <class Stored, class Shown = Stored>
  void add_numbers(const Field& field) {
    std::vector<Stored> numbers;
    append_numbers(field, numbers);
    for (const Stored number : numbers) add(static_cast<Shown>(number));
  }
  Value take();

 private:
  Value::List items_;
  std::uint64_t count_ = 0;
};

}  // namespace weighbridge::protobuf
