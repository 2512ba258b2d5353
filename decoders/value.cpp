#include "decoders/value.h"

#include <limits>

#include <fmt/core.h>

namespace weighbridge {

Value::Value() = default;
Value::Value(bool flag) : data_(flag) {}
Value::Value(std::int64_t number) : data_(number) {}
Value::Value(std::uint64_t number) : data_(number) {
  if (number <= std::numeric_limits<std::int64_t>::max()) data_ = static_cast<std::int64_t>(number);
}
Value::Value(float number) : data_(number) {}
Value::Value(double number) : data_(number) {}
Value::Value(std::string text) : data_(std::move(text)) {}
Value::Value(std::string_view text) : data_(std::string(text)) {}
Value::Value(const char* text) : data_(std::string(text)) {}
Value::Value(List list) : data_(std::move(list)) {}
Value::Value(Map map) : data_(std::move(map)) {}

Value::Value(const Value& other) = default;
Value::Value(Value&& other) noexcept = default;
Value& Value::operator=(const Value& other) = default;
Value& Value::operator=(Value&& other) noexcept = default;
Value::~Value() = default;

bool Value::operator==(const Value& other) const { return data_ == other.data_; }

bool Value::is_null() const { return std::holds_alternative<std::monostate>(data_); }

std::optional<bool> Value::flag() const {
  if (const auto* held = std::get_if<bool>(&data_)) return *held;
  return std::nullopt;
}

std::optional<std::int64_t> Value::integer() const {
  if (const auto* held = std::get_if<std::int64_t>(&data_)) return *held;
  return std::nullopt;
}

std::optional<double> Value::number() const {
  return std::visit(
      []<class T>(const T& held) -> std::optional<double> {
        if constexpr (std::is_arithmetic_v<T> && !std::is_same_v<T, bool>) return static_cast<double>(held);
        return std::nullopt;
      },
      data_);
}

const std::string* Value::text() const { return std::get_if<std::string>(&data_); }
const Value::List* Value::list() const { return std::get_if<List>(&data_); }
const Value::Map* Value::map() const { return std::get_if<Map>(&data_); }

const Value& Value::operator[](std::string_view key) const {
  static const Map kNoMembers;
  return member(map() != nullptr ? *map() : kNoMembers, key);
}

const Value& member(const Value::Map& map, std::string_view key) {
  static const Value kNull;
  for (const auto& [name, value] : map) {
    if (name == key) return value;
  }
  return kNull;
}

std::string to_text(const Value& value) {
  return std::visit(
      []<class T>(const T& held) -> std::string {
        if constexpr (std::is_same_v<T, std::monostate>) {
          return "null";
        } else if constexpr (std::is_same_v<T, Value::List>) {
          std::string text;
          for (const Value& item : held) text += (&item == held.data() ? "" : ", ") + to_text(item);
          return "[" + text + "]";
        } else if constexpr (std::is_same_v<T, Value::Map>) {
          std::string text;
          for (const auto& [key, item] : held) text += (text.empty() ? "" : ", ") + key + ": " + to_text(item);
          return "{" + text + "}";
        } else {
          return fmt::format("{}", held);
        }
      },
      value.variant());
}

}  // namespace weighbridge
