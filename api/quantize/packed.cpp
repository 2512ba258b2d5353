#include "analysis/quantize/packing.h"
#include "api/json_writer.h"
#include "api/quantize/handlers.h"
#include "api/quantize/tosa_output.h"
#include "api/text.h"
#include "decoders/packed/own_layout.h"
#include "kernels/code_types.h"

namespace weighbridge {
namespace {

// safetensors' names for the types that its readers know. The others are stored as plain bytes.
constexpr std::pair<std::string_view, std::string_view> kSafetensorsTypes[] = {
    {"float32", "F32"},
    {"float16", "F16"},
    {"bfloat16", "BF16"},
    {"float8_e4m3fn", "F8_E4M3"},
    {"float8_e5m2", "F8_E5M2"},
    {"int8", "I8"},
    {"int16", "I16"},
    {"int32", "I32"},
    {"uint8", "U8"},
    {"uint16", "U16"},
};

const ElementType& type_of(const PackedArray& array) { return *find_code_type(array.dtype); }
std::uint64_t count_of(const PackedArray& array) { return element_count(array.shape, array.name); }

std::string layout_json(const Tensor& tensor, const Scheme& scheme, const PackedTensor& packed) {
  JsonWriter json;
  json.begin_object().field("version", packed::kOwnLayoutVersion).field("scheme", scheme.text);
  json.field("dtype", scheme.code_type).field("shape", tensor.shape);
  if (scheme.quantizer.has_cells()) json.field("scale_dtype", scheme.scale_type());
  if (scheme.has_zero_points()) json.field("zero_points", true);
  const auto axis = scheme.groups_rows_of(tensor.shape) ? tensor.shape.size() - 1 : scheme.axis_in(tensor.shape);
  if (axis) json.field("axis", *axis);
  if (scheme.group) json.field("group", *scheme.group);
  for (const auto& [name, value] : packed.constants) json.field(name, value);
  return json.end_object().take();
}

std::string safetensors_header(const std::string& name, const std::string& layout,
                               std::span<const PackedArray> arrays) {
  JsonWriter json;
  json.begin_object().key("__metadata__").begin_object();
  json.field(std::string(packed::kOwnLayoutPrefix) + name, layout).end_object();
  std::uint64_t offset = 0;
  for (const PackedArray& array : arrays) {
    const std::uint64_t bytes = type_of(array).bytes_for(count_of(array));
    const auto* known = std::find_if(std::begin(kSafetensorsTypes), std::end(kSafetensorsTypes),
                                     [&](const auto& row) { return row.first == array.dtype; });
    const bool is_known = known != std::end(kSafetensorsTypes);
    json.key(name + "." + array.name).begin_object().field("dtype", is_known ? known->second : "U8");
    json.field("shape", is_known ? array.shape : Shape{bytes}).field("data_offsets", Shape{offset, offset + bytes});
    json.end_object();
    offset += bytes;
  }
  std::string text = json.end_object().take();
  text.resize(divide_up(text.size(), 8) * 8, ' ');
  const std::uint64_t length = text.size();
  return std::string(Bytes(&length, sizeof length).text()) + text;
}

Response safetensors_response(const Request& request, const std::string& name, const Tensor& tensor,
                              const Scheme& scheme) {
  PackedTensor packed = pack_tensor(request.job, tensor, scheme);
  // The most aligned first, which leaves every array aligned.
  const auto alignment = [](const PackedArray& array) {
    const ElementType& type = type_of(array);
    return type.block_values == 1 && std::has_single_bit(type.block_bytes) ? type.block_bytes : 1;
  };
  std::stable_sort(packed.arrays.begin(), packed.arrays.end(),
                   [&](const PackedArray& a, const PackedArray& b) { return alignment(a) > alignment(b); });
  std::vector<std::function<std::string()>> streams;
  for (const PackedArray& array : packed.arrays) streams.push_back(encoded(array, type_of(array)));
  return {.content_type = "application/octet-stream",
          .body = safetensors_header(name, layout_json(tensor, scheme, packed), packed.arrays),
          .more = [owner = request.model, streams = std::move(streams), next = std::size_t{0}]() mutable {
            std::string bytes;
            while (next < streams.size() && (bytes = streams[next]()).empty()) ++next;
            return bytes;
          }};
}

// TOSA has few types. Numbers of the others go unchanged into the narrowest that holds them. Its int4 lacks -8,
// which only fix-point codes use.
const ElementType& tosa_type(const ElementType& type, const Scheme& scheme) {
  if (type.name == "float4_e2m1") return element_type("float16");
  if (type.name == "float8_e8m0") return element_type("float32");
  if (!type.is_integer()) return type;
  if (type.name == "int4" && scheme.quantizer.lowest < -7) return element_type("int8");
  const double bits = type.bits_per_value() + (type.family == Family::Unsigned ? 1 : 0);
  for (const std::string_view name : {"int4", "int8", "int16", "int32"}) {
    if (bits <= element_type(name).bits_per_value()) return element_type(name);
  }
  return element_type("int48");
}

PackedArray array_of(const std::string& name, const Value& constant) {
  const Value::List* list = constant.list();
  std::vector<double> numbers;
  for (const Value& item : list != nullptr ? *list : Value::List(1, constant))
    numbers.push_back(item.number().value_or(0));
  return {name, list != nullptr ? "float32" : "int32", {numbers.size()}, [numbers](std::vector<double>& out) {
            out.insert(out.end(), numbers.begin(), numbers.end());
            return false;
          }};
}

Response tosa_constants_response(const Request& request, const std::string& name, const Tensor& tensor,
                                 const Scheme& scheme) {
  const std::string_view version = tosa_version(request.parameters);
  check_tosa_dtype(tosa_type(*find_code_type(scheme.code_type), scheme).name, version);
  PackedTensor packed = pack_tensor(request.job, tensor, scheme);
  for (const auto& [part, constant] : packed.constants) packed.arrays.push_back(array_of(part, constant));
  std::uint64_t total = 0;
  for (const PackedArray& array : packed.arrays) total += tosa_type(type_of(array), scheme).bytes_for(count_of(array));
  if (total >= std::uint64_t{1} << 31) {
    fail(Failure::OverLimit, "that is {}, and a TOSA file holds under 2 GiB: use format=safetensors", byte_size(total));
  }
  std::vector<std::string> data(packed.arrays.size());
  std::vector<TosaConstant> constants;
  for (const PackedArray& array : packed.arrays) {
    const ElementType& type = tosa_type(type_of(array), scheme);
    std::string& bytes = data[constants.size()];
    bytes.reserve(type.bytes_for(count_of(array)));
    const auto more = encoded(array, type);
    for (std::string run; !(run = more()).empty(); bytes += run) request.job.stop_if_cancelled();
    constants.push_back({name + "." + array.name, std::string(type.name), array.shape, Bytes(bytes)});
  }
  return tosa_response(constants, version);
}

}  // namespace

Response run_packed(const Request& request) {
  const std::size_t index = requested_tensor_with_values(request);
  const Tensor& tensor = request.model->model().tensors[index];
  const auto text = request.parameters.text("scheme");
  if (!text) fail(Failure::BadRequest, "give a scheme, such as scheme=int4:group=32");
  const Scheme scheme = parse_scheme(*text);
  const std::string_view format = request.parameters.choice("format", {"safetensors", "tosa"});
  const std::string name = valid_utf8(tensor.logical_name.empty() ? tensor.name : tensor.logical_name);
  Response response =
      (format == "tosa" ? tosa_constants_response : safetensors_response)(request, name, tensor, scheme);
  response.headers.emplace_back("Content-Disposition",
                                fmt::format("attachment; filename=\"tensor-{}.{}\"", index, format));
  return response;
}

}  // namespace weighbridge
