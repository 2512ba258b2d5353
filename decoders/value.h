#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace weighbridge {

// Loosely typed data: metadata, operator attributes, parsed JSON. Text may be any bytes; writers repair it.
// Use `=` or parentheses to copy one: inside braces a Value becomes a list of one.
class Value {
 public:
  using List = std::vector<Value>;
  using Map = std::vector<std::pair<std::string, Value>>;  // In the order given.
  using Variant =
      std::variant<std::monostate, bool, std::int64_t, std::uint64_t, float, double, std::string, List, Map>;

  Value();
  Value(bool flag);
  Value(std::int64_t number);
  Value(std::uint64_t number);  // Kept as int64 where it fits.
  template <std::integral T>
  Value(T number) : Value(static_cast<std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>>(number)) {}
  Value(float number);
  Value(double number);
  Value(std::string text);
  Value(std::string_view text);
  Value(const char* text);
  Value(List list);
  Value(Map map);

  // Out of line, or every file that holds a Value compiles the variant's machinery again.
  Value(const Value& other);
  Value(Value&& other) noexcept;
  Value& operator=(const Value& other);
  Value& operator=(Value&& other) noexcept;
  ~Value();
  bool operator==(const Value& other) const;

  template <class Range>
  static Value list_of(const Range& items) {
    List list;
    for (const auto& item : items) list.emplace_back(item);
    return list;
  }

  const Variant& variant() const { return data_; }
  bool is_null() const;
  // Each is empty when the value is of another kind.
  std::optional<bool> flag() const;
  std::optional<std::int64_t> integer() const;
  std::optional<double> number() const;  // Integers too.
  const std::string* text() const;
  const List* list() const;
  const Map* map() const;
  // The member of a map; a null Value when there is none, so look-ups chain.
  const Value& operator[](std::string_view key) const;

 private:
  Variant data_;
};

// The member named `key`, or a null Value.
const Value& member(const Value::Map& map, std::string_view key);

// For people: text as it is, lists as [1, 2], maps as {key: value}.
std::string to_text(const Value& value);

}  // namespace weighbridge
