#include "decoders/protobuf/fields.h"

#include <google/protobuf/io/coded_stream.h>

#include "decoders/error.h"

namespace weighbridge::protobuf {
namespace {

using google::protobuf::io::CodedInputStream;

constexpr std::uint64_t kMaxVarintBytes = 10;
constexpr std::uint64_t kMaxFieldNumber = (1U << 29) - 1;

// A stream counts in int, so each gets only a window of the message.
CodedInputStream window(Bytes bytes, std::uint64_t position, std::uint64_t size) {
  return CodedInputStream(reinterpret_cast<const std::uint8_t*>(bytes.data()) + position,
                          static_cast<int>(std::min(size, bytes.size() - position)));
}

bool read_number(CodedInputStream& stream, Wire wire, std::uint64_t& bits) {
  if (wire == Wire::Varint || wire == Wire::Delimited) return stream.ReadVarint64(&bits);
  if (wire == Wire::Fixed64) return stream.ReadLittleEndian64(&bits);
  std::uint32_t word = 0;
  if (wire != Wire::Fixed32 || !stream.ReadLittleEndian32(&word)) return false;
  bits = word;
  return true;
}

void append_low_bytes(std::uint64_t bits, std::size_t width, std::string& out) {
  static_assert(std::endian::native == std::endian::little);
  out.append(reinterpret_cast<const char*>(&bits), width);
}

}  // namespace

const Field& Field::expect(Wire wanted) const {
  if (wire != wanted) {
    fail(Failure::Damaged, "field {} of {} has wire type {}, not {}; the file is damaged", number, message,
         static_cast<int>(wire), static_cast<int>(wanted));
  }
  return *this;
}

const Field* Fields::try_next() {
  if (at_end()) return nullptr;
  CodedInputStream stream = window(message_, position_, 2 * kMaxVarintBytes);
  std::uint64_t tag = 0;
  if (!stream.ReadVarint64(&tag) || tag >> 3 == 0 || tag >> 3 > kMaxFieldNumber) return nullptr;
  field_.number = static_cast<std::uint32_t>(tag >> 3);
  field_.wire = static_cast<Wire>(tag & 7);
  if (!read_number(stream, field_.wire, field_.bits)) return nullptr;
  position_ += static_cast<std::uint64_t>(stream.CurrentPosition());
  const std::uint64_t length = field_.wire == Wire::Delimited ? std::min(field_.bits, message_.size() - position_) : 0;
  field_.content = Bytes(message_.data() + position_, length);
  position_ += length;
  return &field_;
}

bool Fields::next() {
  if (at_end()) return false;
  if (!try_next()) {
    fail(Failure::Damaged, "{} is damaged or cut short: no whole field starts at byte {} of its {} bytes",
         field_.message, position_, message_.size());
  }
  if (field_.wire == Wire::Delimited && field_.content.size() < field_.bits) {
    const std::uint64_t start = position_ - field_.content.size();
    fail(Failure::Damaged, "{} is cut short: its field {} needs {} bytes in all, but only {} are there; copy it again",
         field_.message, field_.number, checked_sum(start, field_.bits, field_.message), message_.size());
  }
  return true;
}

Bytes bytes_field(Bytes message, std::uint32_t number, std::string_view what) {
  Bytes found;
  for (const Field& field : Fields(message, what)) {
    if (field.number == number) found = field.bytes();
  }
  return found;
}

void append_narrowed(const Field& field, Wire element, std::size_t width, std::string& out) {
  if (field.wire != Wire::Delimited) return append_low_bytes(field.expect(element).bits, width, out);
  constexpr std::uint64_t kRunBytes = 1 << 20;
  for (std::uint64_t position = 0; position < field.content.size();) {
    CodedInputStream stream = window(field.content, position, kRunBytes + kMaxVarintBytes);
    const auto run = static_cast<int>(std::min(kRunBytes, field.content.size() - position));
    while (stream.CurrentPosition() < run) {
      std::uint64_t bits = 0;
      if (!read_number(stream, element, bits)) {
        fail(Failure::Damaged, "field {} of {} ends inside a number; the file is damaged", field.number, field.message);
      }
      append_low_bytes(bits, width, out);
    }
    position += static_cast<std::uint64_t>(stream.CurrentPosition());
  }
}

Value shown_bytes(std::uint64_t size) { return Value::Map{{"bytes", size}}; }

Value shown_text(std::string_view text) { return text.size() > kMaxShownText ? shown_bytes(text.size()) : Value(text); }

Value ShownList::take() {
  if (count_ > kMaxShownItems) return Value::Map{{"count", count_}};
  return std::move(items_);
}

}  // namespace weighbridge::protobuf
