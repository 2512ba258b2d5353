// pack and unpack, for bytes that are in no model.

#include <cmath>

#include <fmt/format.h>

#include "analysis/quantize/scheme.h"
#include "api/json_writer.h"
#include "api/quantize/handlers.h"
#include "api/quantize/numbers.h"
#include "api/quantize/tosa_output.h"
#include "api/values/export.h"
#include "api/values/preview.h"
#include "decoders/json.h"
#include "kernels/code_types.h"
#include "kernels/dispatch.h"

namespace weighbridge {
namespace {

constexpr std::uint64_t kMostPackedBytes = 256 << 20;
constexpr std::uint64_t kMostJsonValues = 1 << 22;
constexpr std::int64_t kMostExactInteger = std::int64_t{1} << 53;

// A fix-point type, xint8 or xuint8, is stored as the integer type of that width.
const ElementType& requested_type(const Parameters& parameters, bool is_written) {
  const std::string name = parameters.text("dtype").value_or("");
  const ElementType* type = find_code_type(name.substr(name.starts_with("xint") || name.starts_with("xuint") ? 1 : 0));
  const auto is_usable = [&](const ElementType& row) { return !is_written || row.encode != nullptr; };
  if (type != nullptr && is_usable(*type)) return *type;
  std::vector<std::string_view> names;
  for (const ElementType& row : kernels<TypeTable>().rows) {
    if (is_usable(row) && !row.is_integer()) names.push_back(row.name);
  }
  fail(Failure::BadRequest,
       "dtype is \"{:.200}\", but takes bool, int2..int48, int64, the same as uint, xint or xuint, {}", name,
       fmt::join(names, ", "));
}

// The type that the packed bytes are taken as.
const ElementType& type_as_read(const Parameters& parameters, const ElementType& type) {
  if (!parameters.flag("opposite_sign")) return type;
  const std::string name(type.name);
  const ElementType* opposite = find_code_type(type.family == Family::Signed ? "u" + name : name.substr(1));
  if (opposite == nullptr || !type.is_integer()) {
    fail(Failure::BadRequest, "opposite_sign is for integer types, and {} has no counterpart", name);
  }
  return *opposite;
}

BufferEncoding requested_encoding(const Parameters& parameters, const ElementType& type) {
  BufferEncoding encoding{&type, parameters.number("scale")};
  if (encoding.scale == 0) fail(Failure::BadRequest, "scale is 0, which makes every value 0");
  if (const auto fix_point = parameters.integer("fix_point", -1000, 1000)) {
    if (encoding.scale) fail(Failure::BadRequest, "give scale or fix_point, not both");
    encoding.scale = std::ldexp(1.0, -static_cast<int>(*fix_point));
  }
  if (const auto zero_point = parameters.integer("zero_point", -kMostExactInteger, kMostExactInteger)) {
    encoding.zero_point = static_cast<double>(*zero_point);
    encoding.scale = encoding.scale.value_or(1);
  }
  if (const auto mode = parameters.text("round")) {
    encoding.mode = parse_round_mode(*mode);
    encoding.scale = encoding.scale.value_or(1);
  }
  encoding.saturates = parameters.flag("saturate");
  return encoding;
}

std::optional<Shape> requested_shape(const Parameters& parameters) {
  const auto text = parameters.text("shape");
  if (!text) return std::nullopt;
  const std::string list = text->starts_with('[') ? *text : "[" + *text + "]";
  const Value sizes = parse_json(list, "shape, which takes sizes such as 2,3,", Failure::BadRequest);
  Shape shape;
  double count = 1;
  for (const Value& size : *sizes.list()) {
    const std::int64_t length = size.integer().value_or(-1);
    count *= static_cast<double>(std::max<std::int64_t>(length, 1));
    if (length < 0 || count > kMostExactInteger || shape.size() == kMaxRank) {
      fail(Failure::BadRequest, "shape is \"{:.200}\", but takes up to {} sizes such as 2,3, for at most 2^53 values",
           *text, kMaxRank);
    }
    shape.push_back(length);
  }
  return shape;
}

Response tosa_constant(const Parameters& parameters, const ElementType& type, const Shape& shape, Bytes bytes) {
  if (type.name == "int4") {
    const std::uint64_t count = element_count(shape, "the buffer");
    std::uint64_t index = 0;
    for_each_element(*views::packed(type, bytes, count, "the buffer"), 0, count, [&](auto value) {
      if (static_cast<double>(value) == -8)
        fail(Failure::BadRequest, "the code at index {} is -8, and TOSA's int4 ends at -7", index);
      ++index;
    });
  }
  const TosaConstant constant{parameters.text("name").value_or("constant"), std::string(type.name), shape, bytes};
  return tosa_response({&constant, 1}, tosa_version(parameters));
}

// Gives the numbers another shape. A single one fills it.
void reshape(GivenNumbers& numbers, const Shape& shape) {
  const std::uint64_t count = element_count(shape, "the buffer");
  if (numbers.count != count && numbers.count != 1) {
    fail(Failure::BadRequest, "the shape {} takes {} values, or one to fill it, but there are {}", to_text(shape),
         count, numbers.count);
  }
  if (numbers.count != count) {
    Exact only = 0;
    numbers.read(0, {&only, 1});
    numbers.read = [only](std::uint64_t, std::span<Exact> out) { std::fill(out.begin(), out.end(), only); };
  }
  numbers.shape = shape;
  numbers.count = count;
}

Shape shape_to_unpack(const Parameters& parameters, const ElementType& type, std::uint64_t bytes) {
  const auto count = parameters.integer("count", 0, kMostExactInteger);
  const auto shape = requested_shape(parameters);
  if (!shape && !count) {
    const std::uint64_t whole = type.family == Family::Block ? bytes / type.block_bytes * type.block_values
                                                             : bytes * type.block_values / type.block_bytes;
    if (type.bytes_for(whole) == bytes) return {whole};
    fail(Failure::BadRequest, "{} bytes are no whole number of {} values: check dtype, or give count", bytes,
         type.name);
  }
  const Shape wanted = shape.value_or(Shape{static_cast<std::uint64_t>(count.value_or(0))});
  const std::uint64_t values = element_count(wanted, "the buffer");
  if (count && static_cast<std::uint64_t>(*count) != values) {
    fail(Failure::BadRequest, "count is {}, but the shape {} has {} values", *count, to_text(wanted), values);
  }
  if (type.bytes_for(values) > bytes) {
    fail(Failure::BadRequest, "{} values of {} take {} bytes, but there are only {}", values, type.name,
         type.bytes_for(values), bytes);
  }
  return wanted;
}

Response unpacked_json(const Array& array, const ElementType& type) {
  if (array.values->count > kMostJsonValues) {
    fail(Failure::OverLimit, "that is {} values, and JSON carries at most {}: give count, or use format=npy or csv",
         array.values->count, kMostJsonValues);
  }
  JsonWriter json;
  json.begin_object().field("dtype", type.name).field("shape", array.shape).key("values").begin_array();
  for_each_element(*array.values, 0, array.values->count, [&](auto value) { json.value(value); });
  return json_response(json.end_array().end_object().take());
}

}  // namespace

Response run_pack(const Request& request) {
  const Parameters& parameters = request.parameters;
  const ElementType& type = requested_type(parameters, true);
  const ElementType& read_as = type_as_read(parameters, type);
  const BufferEncoding encoding = requested_encoding(parameters, type);
  const bool is_tosa = parameters.choice("format", {"bytes", "tosa"}) == "tosa";
  GivenNumbers numbers = numbers_in(request.body);
  if (const auto shape = requested_shape(parameters)) reshape(numbers, *shape);
  if (type.bytes_for(numbers.count) > kMostPackedBytes) {
    fail(Failure::OverLimit, "{} values of {} take over {} MiB, the most that pack gives: pack them in parts",
         numbers.count, type.name, kMostPackedBytes >> 20);
  }
  std::string bytes = pack_buffer(request.job, encoding, numbers.count, numbers.read);
  if (is_tosa) return tosa_constant(parameters, read_as, numbers.shape, Bytes(bytes));
  return {.content_type = "application/octet-stream", .body = std::move(bytes)};
}

Response run_unpack(const Request& request) {
  const Parameters& parameters = request.parameters;
  const ElementType& type = type_as_read(parameters, requested_type(parameters, false));
  const BufferEncoding encoding = requested_encoding(parameters, type);
  const std::string_view format = parameters.choice("format", {"json", "npy", "csv", "tosa"});
  const Shape shape = shape_to_unpack(parameters, type, request.body.size());
  const std::uint64_t count = element_count(shape, "the buffer");
  request.job.plan(count);
  if (format == "tosa") {
    if (encoding.scale)
      fail(Failure::BadRequest, "a TOSA constant holds only codes: leave out the scale, zero point or fix point");
    return tosa_constant(parameters, type, shape, request.body);
  }
  // A streamed answer outlives the request.
  const auto bytes = std::make_shared<const std::string>(request.body.text());
  Array array{views::packed(type, Bytes(*bytes), count, "the buffer"), shape};
  if (encoding.scale) {
    array.values = views::affine(array.values, views::constant(*encoding.scale, count),
                                 views::constant(encoding.zero_point, count));
  }
  if (format != "json") return (format == "npy" ? npy_response : csv_response)(array, bytes);
  if (request.wants_text && !parameters.has("format")) return text_response(preview_text(array, request.width));
  return unpacked_json(array, type);
}

}  // namespace weighbridge
