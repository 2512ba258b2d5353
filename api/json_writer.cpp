#include "api/json_writer.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>
#include <utf8cpp/utf8/core.h>

#include "api/text.h"

namespace weighbridge {
namespace {

// JavaScript, and so most readers of JSON, rounds larger integers.
constexpr std::int64_t kLargestSafeInteger = std::int64_t{1} << 53;

}  // namespace

struct JsonWriter::State {
  rapidjson::StringBuffer buffer;
  rapidjson::Writer<rapidjson::StringBuffer> writer{buffer};

  // The library's raw output goes character by character; this places the comma and then copies.
  void append(std::string_view json) {
    writer.RawValue("", 0, rapidjson::kNumberType);
    std::copy(json.begin(), json.end(), buffer.Push(json.size()));
  }

  template <class T>
  void append_float(T number) {
    if (std::isnan(number)) return append(R"("NaN")");
    if (std::isinf(number)) return append(number > 0 ? R"("Infinity")" : R"("-Infinity")");
    char digits[32];
    char* end = std::to_chars(digits, digits + sizeof digits, number).ptr;
    // Without a point or exponent, a reader would take a large float for an exact integer, and -0 for 0.
    if (std::abs(number) >= T{1 << 24})
      end = std::to_chars(digits, digits + sizeof digits, number, std::chars_format::scientific).ptr;
    append(number == 0 && std::signbit(number) ? "-0.0" : std::string_view(digits, end));
  }
};

JsonWriter::JsonWriter() : state_(std::make_unique<State>()) {}
JsonWriter::~JsonWriter() = default;

JsonWriter& JsonWriter::begin_object() {
  state_->writer.StartObject();
  return *this;
}

JsonWriter& JsonWriter::end_object() {
  state_->writer.EndObject();
  return *this;
}

JsonWriter& JsonWriter::begin_array() {
  state_->writer.StartArray();
  return *this;
}

JsonWriter& JsonWriter::end_array() {
  state_->writer.EndArray();
  return *this;
}

JsonWriter& JsonWriter::key(std::string_view name) { return value(name); }

JsonWriter& JsonWriter::null() {
  state_->writer.Null();
  return *this;
}

JsonWriter& JsonWriter::value(bool flag) {
  state_->writer.Bool(flag);
  return *this;
}

JsonWriter& JsonWriter::value(std::int64_t number) {
  if (number > kLargestSafeInteger || number < -kLargestSafeInteger) return value(std::to_string(number));
  state_->writer.Int64(number);
  return *this;
}

JsonWriter& JsonWriter::value(std::uint64_t number) {
  return number > kLargestSafeInteger ? value(std::to_string(number)) : value(static_cast<std::int64_t>(number));
}

JsonWriter& JsonWriter::value(float number) {
  state_->append_float(number);
  return *this;
}

JsonWriter& JsonWriter::value(double number) {
  state_->append_float(number);
  return *this;
}

JsonWriter& JsonWriter::value(std::string_view text) {
  const bool is_ascii = std::all_of(text.begin(), text.end(), [](unsigned char byte) { return byte < 0x80; });
  if (!is_ascii && !utf8::is_valid(text.begin(), text.end())) return value(valid_utf8(text));
  state_->writer.String(text.empty() ? "" : text.data(), static_cast<rapidjson::SizeType>(text.size()));
  return *this;
}

JsonWriter& JsonWriter::value(const Value& any) {
  return std::visit(
      [&]<class T>(const T& held) -> JsonWriter& {
        if constexpr (std::is_same_v<T, std::monostate>) {
          return null();
        } else {
          return value(held);
        }
      },
      any.variant());
}

JsonWriter& JsonWriter::value(const Value::Map& map) {
  begin_object();
  for (const auto& [name, item] : map) field(name, item);
  return end_object();
}

JsonWriter& JsonWriter::raw(std::string_view json) {
  state_->append(json);
  return *this;
}

std::string JsonWriter::take() { return {state_->buffer.GetString(), state_->buffer.GetSize()}; }

std::string to_json(const Value& value) { return JsonWriter().value(value).take(); }

}  // namespace weighbridge
