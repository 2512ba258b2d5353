#include "api/values/export.h"

#include <charconv>
#include <cmath>

#include <fmt/format.h>

#include "analysis/task_graph.h"

namespace weighbridge {
namespace {

constexpr std::uint64_t kRunValues = 1 << 19;
constexpr std::uint64_t kCsvTaskValues = 1 << 15;

using WriteRun = std::string (*)(const Array& array, std::uint64_t first, std::size_t count);

std::function<std::string()> stream_of(const Array& array, std::shared_ptr<const void> owner, WriteRun write) {
  return [array, owner = std::move(owner), write, done = std::uint64_t{0}]() mutable {
    const std::size_t count = std::min(kRunValues, array.values->count - done);
    done += count;
    return count > 0 ? write(array, done - count, count) : std::string();
  };
}

std::string stored_bytes(const Array& array, std::uint64_t first, std::size_t count) {
  const auto& node = *array.values->as<View::Packed>();
  return std::string(node.bytes.text().substr(first * node.type->block_bytes, count * node.type->block_bytes));
}

template <class Read, class Written>
std::string converted_bytes(const Array& array, std::uint64_t first, std::size_t count) {
  std::string bytes;
  bytes.reserve(count * sizeof(Written));
  for_each_tile<Read>(*array.values, first, count, [&](std::span<const Read> tile, std::uint64_t) {
    Written written[kTileValues];
    std::transform(tile.begin(), tile.end(), written, [](Read value) { return static_cast<Written>(value); });
    bytes += Bytes(written, tile.size() * sizeof(Written)).text();
  });
  return bytes;
}

// A slice of float16 keeps its type: the same view is read over the bits.
ViewPtr as_bits(const ViewPtr& view) {
  if (const auto* node = view->as<View::Packed>(); node != nullptr && node->type->name == "float16") {
    return views::packed(element_type("uint16"), node->bytes, view->count, "", node->order);
  }
  const auto* node = view->as<View::Strided>();
  const ViewPtr base = node != nullptr ? as_bits(node->base) : nullptr;
  if (!base) return nullptr;
  return std::make_shared<const View>(
      View{View::Strided{base, node->offset, node->axes}, view->count, base->lane, true});
}

struct NpyType {
  std::string description;
  WriteRun write;
};

NpyType integer_type(const View& view) {
  const View::Packed* storage = views::storage_of(view);
  const ElementType& type =
      storage != nullptr ? *storage->type : element_type(view.lane == Lane::Float32 ? "uint8" : "int64");
  if (type.family == Family::Bool) return {"|b1", converted_bytes<float, std::uint8_t>};
  const char kind = type.family == Family::Unsigned ? 'u' : 'i';
  const double bits = type.family == Family::Block ? 8 : type.bits_per_value();
  if (bits <= 8)
    return {fmt::format("|{}1", kind),
            kind == 'u' ? converted_bytes<float, std::uint8_t> : converted_bytes<float, std::int8_t>};
  if (bits <= 16) return {fmt::format("<{}2", kind), converted_bytes<std::int64_t, std::uint16_t>};
  if (bits <= 32) return {fmt::format("<{}4", kind), converted_bytes<std::int64_t, std::uint32_t>};
  return {fmt::format("<{}8", kind), converted_bytes<std::int64_t, std::int64_t>};
}

NpyType npy_type(const View& view) {
  if (view.integral) return integer_type(view);
  if (view.lane == Lane::Float32) return {"<f4", converted_bytes<float, float>};
  return {"<f8", converted_bytes<double, double>};
}

bool is_stored_as(const View& view, const NpyType& type) {
  const auto* node = view.as<View::Packed>();
  return node != nullptr && node->order == std::endian::little && node->type->family != Family::Bool &&
         node->type->block_values == 1 && node->type->block_bytes == type.description.back() - '0';
}

std::string npy_header(std::string_view description, const Shape& shape) {
  constexpr std::string_view kMagic("\x93NUMPY\x01\x00", 8);
  constexpr std::size_t kAlignment = 64;
  std::string text = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}", description,
                                 fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  const std::size_t fixed = kMagic.size() + 2;
  text.resize(divide_up(fixed + text.size() + 1, kAlignment) * kAlignment - fixed, ' ');
  text.back() = '\n';
  return std::string(kMagic) + static_cast<char>(text.size() % 256) + static_cast<char>(text.size() / 256) + text;
}

std::string csv_part(const Array& array, std::uint64_t first, std::size_t count) {
  constexpr std::size_t kLongestCell = 26;
  const std::uint64_t columns = array.shape.size() > 1 ? array.shape.back() : 1;
  std::string text(count * kLongestCell, '\0');
  char* next = text.data();
  std::uint64_t left_in_row = columns - first % columns;
  for_each_element(*array.values, first, count, [&](auto value) {
    if (std::isfinite(value)) {
      next = std::to_chars(next, next + kLongestCell, value).ptr;
    } else {
      const std::string_view word = std::isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity";
      next = std::copy(word.begin(), word.end(), next);
    }
    *next++ = --left_in_row == 0 ? '\n' : ',';
    if (left_in_row == 0) left_in_row = columns;
  });
  text.resize(static_cast<std::size_t>(next - text.data()));
  return text;
}

std::string csv_text(const Array& array, std::uint64_t first, std::size_t count) {
  Job job;
  std::vector<std::string> parts(divide_up(count, kCsvTaskValues));
  run_in_parallel(job, parts.size(), [&](std::size_t task) {
    const std::uint64_t done = task * kCsvTaskValues;
    parts[task] = csv_part(array, first + done, std::min(kCsvTaskValues, count - done));
  });
  std::string text;
  for (const std::string& part : parts) text += part;
  return text;
}

}  // namespace

Response npy_response(const Array& array, std::shared_ptr<const void> owner) {
  const ViewPtr half_bits = as_bits(array.values);
  const Array source{half_bits ? half_bits : array.values, array.shape};
  const NpyType type = npy_type(*source.values);
  return {.content_type = "application/octet-stream",
          .body = npy_header(half_bits ? "<f2" : type.description, array.shape),
          .more = stream_of(source, std::move(owner), is_stored_as(*source.values, type) ? stored_bytes : type.write)};
}

Response csv_response(const Array& array, std::shared_ptr<const void> owner) {
  return {.content_type = "text/csv; charset=utf-8", .more = stream_of(array, std::move(owner), csv_text)};
}

}  // namespace weighbridge
