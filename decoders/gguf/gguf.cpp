#include "decoders/gguf/gguf.h"

#include <algorithm>

#include "decoders/error.h"
#include "decoders/gguf/header.h"
#include "decoders/packed/packed.h"
#include "decoders/reading/foreign.h"
#include "decoders/reading/ranges.h"
#include "decoders/reading/shards.h"

namespace weighbridge {
namespace {

using gguf::Header;
using gguf::TensorEntry;

// By ggml's type id. The gaps are ids that were withdrawn, and that forks have given other meanings.
constexpr std::string_view kTypeNames[] = {
    "float32", "float16", "q4_0",  "q4_1",  "",      "",        "q5_0",    "q5_1",    "q8_0",     "q8_1",   "q2_k",
    "q3_k",    "q4_k",    "q5_k",  "q6_k",  "q8_k",  "iq2_xxs", "iq2_xs",  "iq3_xxs", "iq1_s",    "iq4_nl", "iq3_s",
    "iq2_s",   "iq4_xs",  "int8",  "int16", "int32", "int64",   "float64", "iq1_m",   "bfloat16", "",       "",
    "",        "tq1_0",   "tq2_0", "",      "",      "",        "mxfp4",   "nvfp4",   "q1_0",     "q2_0",
};
// The only block types for which a tool defines a big-endian form.
constexpr std::string_view kBigEndianBlocks[] = {"q8_0", "q4_k", "q6_k"};

const ElementType* type_of(const TensorEntry& entry) {
  return entry.type < std::size(kTypeNames) ? find_element_type(kTypeNames[entry.type]) : nullptr;
}

std::uint64_t alignment_of(const Header& header) {
  const Value& stated = member(header.metadata, "general.alignment");
  const std::int64_t alignment = stated.is_null() ? 32 : stated.integer().value_or(0);
  if (alignment <= 0 || alignment > UINT32_MAX ||
      (alignment % 8 != 0 && !std::has_single_bit(static_cast<std::uint64_t>(alignment)))) {
    fail(Failure::Damaged, "general.alignment is {}, but must be a power of two or a multiple of 8", to_text(stated));
  }
  return alignment;
}

TensorRange range_of(const TensorEntry& entry, std::uint64_t alignment) {
  const ElementType* type = type_of(entry);
  if (type == nullptr) return {entry.offset, entry.offset, entry.name};
  const std::uint64_t count = element_count(entry.shape, entry.name);
  if ((entry.shape.empty() ? 1 : entry.shape.back()) % type->block_values != 0) {
    fail(Failure::Damaged, "tensor '{}' has the shape {}, but rows of {} must be a multiple of {} values", entry.name,
         to_text(entry.shape), type->name, type->block_values);
  }
  if (entry.offset % alignment != 0) {
    fail(Failure::Damaged, "tensor '{}' starts at {}, which is not a multiple of the alignment {}", entry.name,
         entry.offset, alignment);
  }
  return {entry.offset, checked_sum(entry.offset, type->bytes_for(count), entry.name), entry.name};
}

Tensor make_tensor(TensorEntry entry, Bytes bytes, std::endian order) {
  std::string name(entry.name);
  const ElementType* type = type_of(entry);
  if (type == nullptr) {
    return tensor_without_values(
        std::move(name), fmt::format("ggml_type_{}", entry.type), std::move(entry.shape), 0,
        fmt::format("its type id {} is withdrawn, newer than Weighbridge or a fork's own", entry.type));
  }
  if (order == std::endian::big && type->family == Family::Block &&
      std::ranges::count(kBigEndianBlocks, type->name) == 0) {
    return tensor_without_values(std::move(name), std::string(type->name), std::move(entry.shape), bytes.size(),
                                 fmt::format("nothing defines the layout of {} in a big-endian file", type->name));
  }
  return stored_tensor(std::move(name), *type, std::move(entry.shape), bytes, order);
}

Model decode_file(Bytes file, const Limits& limits) {
  Header header = gguf::read_header(file, limits);
  const std::uint64_t alignment = alignment_of(header);
  const std::uint64_t data_start = divide_up(header.size, alignment) * alignment;
  std::vector<TensorRange> ranges;
  ranges.reserve(header.tensors.size());
  for (const TensorEntry& entry : header.tensors) ranges.push_back(range_of(entry, alignment));
  check_ranges(ranges, data_start, file.size());

  Model model;
  model.format = "gguf";
  model.version = std::to_string(header.version);
  model.metadata = std::move(header.metadata);
  model.tensors.reserve(ranges.size());
  for (std::size_t index = 0; index < ranges.size(); ++index) {
    const auto& [begin, end, name] = ranges[index];
    const Bytes bytes = begin == end ? Bytes() : file.slice(data_start + begin, end - begin, name);
    model.tensors.push_back(make_tensor(std::move(header.tensors[index]), bytes, header.order));
  }
  return model;
}

std::int64_t split_key(const Model& model, std::string_view key) {
  return member(model.metadata, key).integer().value_or(0);
}

bool recognises(Bytes content) { return content.text().starts_with(gguf::kMagic); }

Model with_other_parts(Model one, const DecodeContext& context) {
  const Limits& limits = context.options.limits;
  const std::int64_t count = split_key(one, "split.count");
  const std::vector<Shard> shards = numbered_shards(context);
  if (std::ssize(shards) != count) {
    one.missing.push_back(
        fmt::format("the other parts of this model, which is split into {}: they must keep names like "
                    "NAME-00001-of-{:05}.gguf",
                    count, count));
    return one;
  }
  Model whole = join_shards(shards, limits, [&](const Part& part) {
    if (!recognises(part.bytes)) refuse_foreign(part);
    Model model = decode_file(part.bytes, limits);
    if (split_key(model, "split.count") != count || split_key(model, "split.no") != shard_name(part.name)->number - 1) {
      fail(Failure::Damaged, "its split.no is {} and its split.count {}, which is not what its name says",
           split_key(model, "split.no"), split_key(model, "split.count"));
    }
    return model;
  });
  const std::int64_t expected = split_key(one, "split.tensors.count");
  if (whole.missing.empty() && expected != 0 && expected != std::ssize(whole.tensors)) {
    fail(Failure::Damaged, "the parts hold {} tensors, but split.tensors.count is {}: they are not all of one model",
         whole.tensors.size(), expected);
  }
  return whole;
}

Model decode(const DecodeContext& context) {
  Model model = decode_file(context.main.bytes, context.options.limits);
  if (split_key(model, "split.count") > 1) model = with_other_parts(std::move(model), context);
  derive_gguf_factors(model);
  return model;
}

}  // namespace

const Format& gguf_format() {
  static constexpr Format kFormat{"gguf", recognises, decode};
  return kFormat;
}

}  // namespace weighbridge
