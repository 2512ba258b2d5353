#include "analysis/slice.h"

#include <charconv>
#include <optional>

#include "decoders/error.h"
#include "decoders/strings.h"

namespace weighbridge {
namespace {

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> items;
  for (std::size_t end = 0; end != text.npos; text.remove_prefix(end == text.npos ? 0 : end + 1)) {
    end = text.find(separator);
    items.push_back(trimmed(text.substr(0, end)));
  }
  return items;
}

std::optional<std::int64_t> bound(std::string_view text, std::string_view item) {
  if (text.empty() || text == "None") return std::nullopt;
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (end != text.data() + text.size()) {
    fail(Failure::BadRequest, "\"{:.100}\" in the slice is neither an index nor start:stop:step", item);
  }
  // As in Python, a bound may lie far outside. No dimension comes near this.
  constexpr std::int64_t kFar = std::int64_t{1} << 61;
  return error != std::errc{} ? (text.starts_with('-') ? -kFar : kFar) : std::clamp(number, -kFar, kFar);
}

struct Range {
  std::int64_t start;
  std::int64_t step;
  std::int64_t length;
};

Range range_of(std::string_view item, std::int64_t size) {
  std::vector<std::string_view> parts = split(item, ':');
  if (parts.size() > 3) fail(Failure::BadRequest, "\"{:.100}\" in the slice has more than two colons", item);
  parts.resize(3);
  const std::int64_t step = bound(parts[2], item).value_or(1);
  if (step == 0) fail(Failure::BadRequest, "\"{:.100}\" in the slice has a step of 0", item);
  const std::int64_t lowest = step > 0 ? 0 : -1;
  const auto inside = [&](std::int64_t index) {
    return std::clamp(index < 0 ? index + size : index, lowest, size + lowest);
  };
  const auto given_start = bound(parts[0], item);
  const auto given_stop = bound(parts[1], item);
  const std::int64_t start = given_start ? inside(*given_start) : step > 0 ? 0 : size - 1;
  const std::int64_t stop = given_stop ? inside(*given_stop) : step > 0 ? size : -1;
  const std::int64_t distance = step > 0 ? stop - start : start - stop;
  const std::int64_t length = distance > 0 ? (distance - 1) / std::abs(step) + 1 : 0;
  return {length > 0 ? start : 0, length > 1 ? step : 1, length};
}

bool is_new_axis(std::string_view item) { return item == "None" || item == "newaxis"; }

// The items with one for every dimension.
std::vector<std::string_view> spelled_out(std::string_view slice, const Shape& shape) {
  slice = trimmed(slice);
  if (slice.starts_with('[') && slice.ends_with(']')) slice = slice.substr(1, slice.size() - 2);
  std::vector<std::string_view> items = split(slice, ',');
  if (items.back().empty()) items.pop_back();
  auto ellipsis = std::find(items.begin(), items.end(), "...");
  if (ellipsis != items.end()) ellipsis = items.erase(ellipsis);
  if (std::find(items.begin(), items.end(), "...") != items.end())
    fail(Failure::BadRequest, "a slice takes only one \"...\"");
  const auto indexed = items.size() - static_cast<std::size_t>(std::count_if(items.begin(), items.end(), is_new_axis));
  if (indexed > shape.size()) {
    fail(Failure::BadRequest, "the slice has {} indices, but the shape {} has {} dimensions", indexed, to_text(shape),
         shape.size());
  }
  items.insert(ellipsis, shape.size() - indexed, ":");
  return items;
}

}  // namespace

Array sliced(const Array& array, std::string_view slice) {
  const std::vector<std::int64_t> natural = row_major_strides(array.shape);
  Shape shape;
  std::vector<std::int64_t> strides;
  std::int64_t offset = 0;
  std::size_t axis = 0;
  for (const std::string_view item : spelled_out(slice, array.shape)) {
    if (is_new_axis(item)) {
      shape.push_back(1);
      strides.push_back(0);
      continue;
    }
    const auto size = static_cast<std::int64_t>(array.shape[axis]);
    if (item.find(':') != item.npos) {
      const Range range = range_of(item, size);
      offset += range.start * natural[axis];
      shape.push_back(static_cast<std::uint64_t>(range.length));
      strides.push_back(range.step * natural[axis]);
    } else {
      const auto index = bound(item, item);
      if (!index) fail(Failure::BadRequest, "the slice is empty for axis {}: write : for all of it", axis);
      if (*index < -size || *index >= size) {
        fail(Failure::BadRequest, "index {:.100} is outside axis {}, whose size is {}", item, axis, size);
      }
      offset += (*index < 0 ? *index + size : *index) * natural[axis];
    }
    ++axis;
  }
  if (shape.size() > kMaxRank) fail(Failure::BadRequest, "the slice makes more than {} dimensions", kMaxRank);
  return {views::strided(array.values, static_cast<std::uint64_t>(offset), shape, strides, "the slice"), shape};
}

Shape position_in(const Shape& shape, std::uint64_t offset) {
  Shape position(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; offset /= shape[axis]) position[axis] = offset % shape[axis];
  return position;
}

Array flat_range(const Array& array, std::uint64_t offset, std::uint64_t limit) {
  const Shape shape = {std::min(limit, array.values->count - std::min(offset, array.values->count))};
  return {views::strided(array.values, offset, shape, {1}, "the range"), shape};
}

}  // namespace weighbridge
