#include "decoders/safetensors/safetensors.h"

#include <algorithm>

#include <simdjson.h>

#include "decoders/error.h"
#include "decoders/reading/budget.h"
#include "decoders/reading/ranges.h"

namespace weighbridge {
namespace {

constexpr std::uint64_t kHeaderStart = 8;
constexpr std::string_view kWhiteSpace = " \t\r\n";

struct Dtype {
  std::string_view key;
  std::string_view name;
  unsigned bits;
  std::string_view unreadable{};
};

constexpr std::string_view kNoBitOrder = "safetensors does not define the bit order of its 6-bit floats";
constexpr Dtype kDtypes[] = {
    {"F32", "float32", 32},
    {"BF16", "bfloat16", 16},
    {"F16", "float16", 16},
    {"F64", "float64", 64},
    {"I8", "int8", 8},
    {"I16", "int16", 16},
    {"I32", "int32", 32},
    {"I64", "int64", 64},
    {"U8", "uint8", 8},
    {"U16", "uint16", 16},
    {"U32", "uint32", 32},
    {"U64", "uint64", 64},
    {"BOOL", "bool", 8},
    {"F8_E4M3", "float8_e4m3fn", 8},
    {"F8_E4M3FNUZ", "float8_e4m3fnuz", 8},
    {"F8_E5M2", "float8_e5m2", 8},
    {"F8_E5M2FNUZ", "float8_e5m2fnuz", 8},
    {"F8_E8M0", "float8_e8m0", 8},
    {"F4", "float4_e2m1", 4},
    {"F6_E2M3", "float6_e2m3", 6, kNoBitOrder},
    {"F6_E3M2", "float6_e3m2", 6, kNoBitOrder},
    {"C64", "complex64", 64, "complex numbers have no real statistics"},
};

struct Entry {
  std::string_view dtype;
  Shape shape;
  TensorRange range;
};

bool recognises(Bytes content) {
  if (content.size() <= kHeaderStart) return false;
  const auto length = content.read<std::uint64_t>(0, "the header's length");
  if (length < 2 || length > UINT32_MAX) return false;
  const std::string_view start = content.text().substr(kHeaderStart, std::min<std::uint64_t>(length, 4096));
  const std::size_t brace = start.find_first_not_of(kWhiteSpace);
  return brace != std::string_view::npos && start[brace] == '{';
}

Shape whole_numbers(simdjson::dom::object fields, std::string_view key, std::string_view name) {
  simdjson::dom::array list;
  if (fields[key].get(list) != simdjson::SUCCESS) {
    fail(Failure::Damaged, "tensor '{}' has no list \"{}\" in the safetensors header", name, key);
  }
  Shape numbers;
  numbers.reserve(list.size());
  for (const simdjson::dom::element item : list) {
    if (item.get(numbers.emplace_back()) != simdjson::SUCCESS) {
      fail(Failure::Damaged, "the \"{}\" of tensor '{}' must be whole numbers from 0 to 2^64", key, name);
    }
  }
  return numbers;
}

Entry read_entry(std::string_view name, simdjson::dom::element element) {
  simdjson::dom::object fields;
  std::string_view dtype;
  if (element.get(fields) != simdjson::SUCCESS || fields["dtype"].get(dtype) != simdjson::SUCCESS) {
    fail(Failure::Damaged, "tensor '{}' has no \"dtype\" in the safetensors header", name);
  }
  const Shape offsets = whole_numbers(fields, "data_offsets", name);
  if (offsets.size() != 2 || offsets[0] > offsets[1]) {
    fail(Failure::Damaged, "tensor '{}' has the data_offsets {}, which are not a begin and an end", name,
         to_text(offsets));
  }
  return {dtype, whole_numbers(fields, "shape", name), {offsets[0], offsets[1], name}};
}

Value::Map read_metadata(simdjson::dom::element element) {
  Value::Map metadata;
  simdjson::dom::object fields;
  if (element.get(fields) != simdjson::SUCCESS) return metadata;
  for (const auto [key, value] : fields) {
    metadata.emplace_back(key,
                          value.is_string() ? std::string(value.get_string().value_unsafe()) : simdjson::minify(value));
  }
  return metadata;
}

Tensor make_tensor(Entry entry, Bytes data) {
  std::string name(entry.range.name);
  const Bytes bytes = data.slice(entry.range.begin, entry.range.end - entry.range.begin, name);
  const Dtype* dtype = std::ranges::find(kDtypes, entry.dtype, &Dtype::key);
  if (dtype == std::end(kDtypes)) {
    return tensor_without_values(std::move(name), std::string(entry.dtype), std::move(entry.shape), bytes.size(),
                                 fmt::format("its type {} is not one that Weighbridge knows", entry.dtype));
  }
  const std::uint64_t count = element_count(entry.shape, name);
  const std::uint64_t needed = count / 8 * dtype->bits + divide_up(count % 8 * dtype->bits, 8);
  if (needed != bytes.size()) {
    fail(Failure::Damaged, "tensor '{}' is {} of shape {}, which takes {} bytes, but its data_offsets give it {}", name,
         dtype->key, to_text(entry.shape), needed, bytes.size());
  }
  if (!dtype->unreadable.empty()) {
    return tensor_without_values(std::move(name), std::string(dtype->name), std::move(entry.shape), needed,
                                 std::string(dtype->unreadable));
  }
  return stored_tensor(std::move(name), element_type(dtype->name), std::move(entry.shape), bytes);
}

Bytes header_of(Bytes file, const Limits& limits) {
  const auto length = file.read<std::uint64_t>(0, "the safetensors header's length");
  if (!file.holds(kHeaderStart, length)) {
    fail(Failure::Damaged,
         "the file is cut short inside its safetensors header: at least {} bytes expected and {} found; download or "
         "copy it again",
         kHeaderStart + length, file.size());
  }
  if (length > limits.header_bytes) {
    fail(Failure::OverLimit, "the safetensors header has {} bytes, over the limit of {}", length, limits.header_bytes);
  }
  return file.slice(kHeaderStart, length, "the safetensors header");
}

Model decode(const DecodeContext& context) {
  const Bytes file = context.main.bytes;
  const Bytes header = header_of(file, context.options.limits);
  simdjson::dom::parser parser;
  simdjson::dom::object root;
  if (const auto error = parser.parse(header.text().data(), header.size()).get(root)) {
    fail(Failure::Damaged, "the safetensors header is not a JSON object: {}", simdjson::error_message(error));
  }

  Model model;
  model.format = "safetensors";
  std::vector<Entry> entries;
  entries.reserve(std::min<std::uint64_t>(root.size(), context.options.limits.tensors));
  for (const auto [name, element] : root) {
    if (name == "__metadata__") {
      model.metadata = read_metadata(element);
    } else {
      check_tensor_count(entries.size() + 1, context.options.limits);
      entries.push_back(read_entry(name, element));
    }
  }

  const std::uint64_t data_start = kHeaderStart + header.size();
  const auto begin_of = [](const Entry& entry) { return entry.range.begin; };
  if (!std::ranges::is_sorted(entries, {}, begin_of)) std::ranges::stable_sort(entries, {}, begin_of);
  std::vector<TensorRange> ranges(entries.size());
  std::ranges::transform(entries, ranges.begin(), &Entry::range);
  const std::uint64_t covered = check_ranges(std::move(ranges), data_start, file.size());
  const Bytes data = file.from(data_start, "the data");
  if (covered < data.size()) {
    model.warnings.push_back(fmt::format("{} bytes belong to no tensor; the safetensors library refuses such a file",
                                         data.size() - covered));
  }
  model.tensors.reserve(entries.size());
  for (Entry& entry : entries) model.tensors.push_back(make_tensor(std::move(entry), data));
  return model;
}

}  // namespace

const Format& safetensors_format() {
  static constexpr Format kFormat{"safetensors", recognises, decode};
  return kFormat;
}

}  // namespace weighbridge
