#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "decoders/value.h"

namespace weighbridge {

// A request's named values, from its path, its query, the members of its JSON body or command-line flags. Text is
// read as the type asked for. Every getter throws Failure::BadRequest, naming the parameter and what it takes.
class Parameters {
 public:
  // A name given again makes a list.
  void add(std::string name, Value value);

  const Value::Map& all() const { return values_; }
  bool has(std::string_view name) const { return !value(name).is_null(); }
  const Value& value(std::string_view name) const { return member(values_, name); }

  bool flag(std::string_view name, bool fallback = false) const;
  std::optional<std::string> text(std::string_view name) const;
  std::vector<std::string> list(std::string_view name) const;
  std::optional<std::int64_t> integer(std::string_view name, std::int64_t lowest, std::int64_t highest) const;
  std::optional<double> number(std::string_view name) const;  // Finite.
  // One of `options`; the first is the default.
  std::string_view choice(std::string_view name, std::initializer_list<std::string_view> options) const;

 private:
  Value::Map values_;
};

}  // namespace weighbridge
