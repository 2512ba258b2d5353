#include "api/quantize/numbers.h"

#include <charconv>
#include <cmath>

#include "api/values/export.h"
#include "decoders/json.h"
#include "decoders/numpy/npy.h"

namespace weighbridge {
namespace {

// The API's spellings of what JSON has no number for.
std::optional<Exact> number_in_text(std::string_view text) {
  if (text == "NaN") return NAN;
  const Exact sign = text.starts_with('-') ? -1 : 1;
  text.remove_prefix(sign < 0 ? 1 : 0);
  if (text == "Infinity") return sign * INFINITY;
  std::uint64_t magnitude = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), magnitude);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return sign * magnitude;
}

std::optional<Exact> number_in(const Value& item) {
  if (const auto integer = item.integer()) return *integer;
  if (const auto* large = std::get_if<std::uint64_t>(&item.variant())) return *large;
  if (const auto flag = item.flag()) return *flag ? 1 : 0;
  if (const std::string* text = item.text()) return number_in_text(*text);
  return item.number();
}

void flatten(const Value& item, std::span<const std::uint64_t> shape, std::vector<Exact>& numbers) {
  if (shape.empty()) {
    const auto number = number_in(item);
    if (!number) {
      fail(Failure::BadRequest, "the value at index {} is {:.100}, which is not a number", numbers.size(),
           to_text(item));
    }
    return numbers.push_back(*number);
  }
  if (item.list() == nullptr || item.list()->size() != shape.front()) {
    fail(Failure::BadRequest, "the array is ragged: at index {} there should be a list of {}", numbers.size(),
         shape.front());
  }
  for (const Value& inner : *item.list()) flatten(inner, shape.subspan(1), numbers);
}

GivenNumbers json_numbers(std::string_view text) {
  const Value root = parse_json(text, "the input, which is no .npy file,", Failure::BadRequest);
  const Value& array = root["values"].list() != nullptr ? root["values"] : root;
  GivenNumbers given;
  for (const Value* level = &array; level != nullptr && level->list() != nullptr;) {
    given.shape.push_back(level->list()->size());
    level = level->list()->empty() ? nullptr : &level->list()->front();
  }
  std::vector<Exact> numbers;
  flatten(array, given.shape, numbers);
  given.count = numbers.size();
  given.read = [numbers = std::move(numbers)](std::uint64_t first, std::span<Exact> out) {
    std::copy_n(numbers.data() + first, out.size(), out.data());
  };
  return given;
}

GivenNumbers npy_numbers(Bytes file) {
  const Tensor tensor = npy_tensor("array", file);
  if (!tensor.values) fail(Failure::BadRequest, "the .npy file holds {}, not real numbers", tensor.dtype);
  return {tensor.shape, tensor.count, [values = tensor.values](std::uint64_t first, std::span<Exact> out) {
            auto next = out.begin();
            for_each_element(*values, first, out.size(), [&](auto value) { *next++ = value; });
          }};
}

}  // namespace

GivenNumbers numbers_in(Bytes body) {
  return body.text().starts_with("\x93NUMPY") ? npy_numbers(body) : json_numbers(body.text());
}

}  // namespace weighbridge
