#include "api/parameters.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <fmt/format.h>

#include "decoders/error.h"

namespace weighbridge {
namespace {

[[noreturn]] void refuse(std::string_view name, const Value& given, std::string_view wanted) {
  fail(Failure::BadRequest, "{} is \"{:.200}\", but takes {}", name, to_text(given), wanted);
}

template <class T>
std::optional<T> parsed(const Value& given) {
  const std::string* text = given.text();
  if (text == nullptr) return std::nullopt;
  T number{};
  const auto [end, error] = std::from_chars(text->data(), text->data() + text->size(), number);
  return error == std::errc{} && end == text->data() + text->size() ? std::optional(number) : std::nullopt;
}

bool is_single(const Value& given) { return given.list() == nullptr && given.map() == nullptr; }

}  // namespace

void Parameters::add(std::string name, Value value) {
  const auto earlier =
      std::find_if(values_.begin(), values_.end(), [&](const auto& entry) { return entry.first == name; });
  if (earlier == values_.end()) {
    // No operation has nearly as many, and the search above is linear.
    constexpr std::size_t kMostNames = 256;
    if (values_.size() == kMostNames) fail(Failure::BadRequest, "a request has at most {} parameters", kMostNames);
    values_.emplace_back(std::move(name), std::move(value));
    return;
  }
  constexpr std::size_t kMostRepeats = 4096;
  Value::List items;
  for (const Value* given : {&earlier->second, &value}) {
    given->list() != nullptr ? void(items.insert(items.end(), given->list()->begin(), given->list()->end()))
                             : items.push_back(*given);
  }
  if (items.size() > kMostRepeats) fail(Failure::BadRequest, "{} is given more than {} times", name, kMostRepeats);
  earlier->second = std::move(items);
}

bool Parameters::flag(std::string_view name, bool fallback) const {
  const Value& given = value(name);
  if (given.is_null()) return fallback;
  const std::string word = to_text(given);
  if (word.empty() || word == "true" || word == "1") return true;
  if (word != "false" && word != "0") refuse(name, given, "true or false");
  return false;
}

std::optional<std::string> Parameters::text(std::string_view name) const {
  const Value& given = value(name);
  if (given.is_null()) return std::nullopt;
  if (!is_single(given)) refuse(name, given, "one value");
  return to_text(given);
}

std::vector<std::string> Parameters::list(std::string_view name) const {
  const Value& given = value(name);
  if (given.is_null()) return {};
  if (is_single(given)) return {to_text(given)};
  if (given.list() == nullptr || !std::all_of(given.list()->begin(), given.list()->end(), is_single)) {
    refuse(name, given, "a list of strings");
  }
  std::vector<std::string> items;
  for (const Value& item : *given.list()) items.push_back(to_text(item));
  return items;
}

std::optional<std::int64_t> Parameters::integer(std::string_view name, std::int64_t lowest,
                                                std::int64_t highest) const {
  const Value& given = value(name);
  if (given.is_null()) return std::nullopt;
  const auto number = given.integer() ? given.integer() : parsed<std::int64_t>(given);
  if (!number || *number < lowest || *number > highest) {
    refuse(name, given,
           highest == INT64_MAX ? fmt::format("a whole number of at least {}", lowest)
                                : fmt::format("a whole number from {} to {}", lowest, highest));
  }
  return number;
}

std::optional<double> Parameters::number(std::string_view name) const {
  const Value& given = value(name);
  if (given.is_null()) return std::nullopt;
  const auto number = given.number() ? given.number() : parsed<double>(given);
  if (!number || !std::isfinite(*number)) refuse(name, given, "a finite number");
  return number;
}

std::string_view Parameters::choice(std::string_view name, std::initializer_list<std::string_view> options) const {
  const auto given = text(name);
  const auto* found = given ? std::find(options.begin(), options.end(), *given) : options.begin();
  if (found == options.end()) refuse(name, value(name), fmt::format("one of {}", fmt::join(options, ", ")));
  return *found;
}

}  // namespace weighbridge
