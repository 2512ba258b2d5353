#include "api/json_writer.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include <rapidjson/writer.h>
#include <utf8cpp/utf8/core.h>

#include "api/text.h"

namespace weighbridge {
namespace {

// JavaScript, and so most readers of JSON, rounds larger integers.
constexpr std::int64_t kLargestSafeInteger = std::int64_t{1} << 53;

// The library writes straight into the string that is handed out.
struct StringStream {
  using Ch = char;
  std::string text;  // Longer than what is written: appending to a string costs a call for each letter or word.
  std::size_t written = 0;

  char* extend(std::size_t bytes) {
    constexpr std::size_t kSpare = 1024;
    if (text.size() - written < bytes) text.resize(written + bytes + kSpare);
    return text.data() + std::exchange(written, written + bytes);
  }
  void Put(char letter) { *extend(1) = letter; }
  void Flush() {}
};

// Without a branch for each letter, so that it is vectorized.
bool needs_no_escape(std::string_view text) {
  bool is_plain = true;
  for (const char letter : text)
    is_plain &= (static_cast<signed char>(letter) >= 0x20) & (letter != '"') & (letter != '\\');
  return is_plain;
}

}  // namespace

struct JsonWriter::State {
  StringStream buffer;
  rapidjson::Writer<StringStream> writer{buffer};

  // The library's raw output goes character by character; this places the comma and leaves room for a value.
  char* place(std::size_t bytes) {
    writer.RawValue("", 0, rapidjson::kStringType);
    return buffer.extend(bytes);
  }
  void append(std::string_view json) { std::ranges::copy(json, place(json.size())); }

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
  constexpr std::size_t kLongest = 17;
  char* digits = state_->place(kLongest);
  state_->buffer.written -= digits + kLongest - std::to_chars(digits, digits + kLongest, number).ptr;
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
  if (needs_no_escape(text)) {
    char* quoted = state_->place(text.size() + 2);
    quoted[0] = '"';
    *std::ranges::copy(text, quoted + 1).out = '"';
    return *this;
  }
  if (!utf8::is_valid(text.begin(), text.end())) return value(valid_utf8(text));
  state_->writer.String(text.data(), static_cast<rapidjson::SizeType>(text.size()));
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

void JsonWriter::reserve(std::size_t bytes) { state_->buffer.text.reserve(state_->buffer.written + bytes); }

std::string JsonWriter::take() {
  state_->buffer.text.resize(std::exchange(state_->buffer.written, 0));
  return std::move(state_->buffer.text);
}

std::string to_json(const Value& value) { return JsonWriter().value(value).take(); }

}  // namespace weighbridge
