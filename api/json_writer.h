#pragma once

#include <concepts>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "decoders/value.h"

namespace weighbridge {

// Writes JSON under the API's conventions: text is repaired to valid UTF-8, floats have the shortest digits that
// round-trip their type, non-finite numbers and integers beyond 2^53 are strings.
class JsonWriter {
 public:
  JsonWriter();
  JsonWriter(const JsonWriter&) = delete;
  JsonWriter& operator=(const JsonWriter&) = delete;
  ~JsonWriter();

  JsonWriter& begin_object();
  JsonWriter& end_object();
  JsonWriter& begin_array();
  JsonWriter& end_array();
  JsonWriter& key(std::string_view name);

  JsonWriter& null();
  JsonWriter& value(bool flag);
  JsonWriter& value(std::int64_t number);
  JsonWriter& value(std::uint64_t number);
  JsonWriter& value(float number);
  JsonWriter& value(double number);
  JsonWriter& value(std::string_view text);
  JsonWriter& value(const std::string& text) { return value(std::string_view(text)); }
  JsonWriter& value(const char* text) { return value(std::string_view(text)); }
  JsonWriter& value(const Value& any);
  JsonWriter& value(const Value::Map& map);
  template <std::integral T>
  JsonWriter& value(T number) {
    return value(static_cast<std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>>(number));
  }
  template <class T>
  JsonWriter& value(const std::optional<T>& maybe) {
    return maybe ? value(*maybe) : null();
  }
  template <class T>
  JsonWriter& value(const std::vector<T>& items) {
    begin_array();
    for (const T& item : items) value(item);
    return end_array();
  }
  // One or more finished values, separated by commas.
  JsonWriter& raw(std::string_view json);
  // Makes room for this many more bytes.
  void reserve(std::size_t bytes);

  template <class T>
  JsonWriter& field(std::string_view name, const T& content) {
    return key(name).value(content);
  }

  std::string take();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

std::string to_json(const Value& value);

}  // namespace weighbridge
