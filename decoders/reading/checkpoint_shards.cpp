#include "decoders/reading/checkpoint_shards.h"

#include <algorithm>
#include <set>

#include "decoders/json.h"
#include "decoders/reading/foreign.h"
#include "decoders/reading/formats.h"
#include "decoders/reading/shards.h"

namespace weighbridge {
namespace {

constexpr std::size_t kHeadBytes = 64 << 10;

bool recognises(Bytes content) {
  const std::string_view head = without_byte_order_mark(content.text().substr(0, kHeadBytes));
  const std::size_t start = head.find_first_not_of(" \t\r\n");
  return start != std::string_view::npos && head[start] == '{' && head.find("\"weight_map\"") != std::string_view::npos;
}

Value read_index(const DecodeContext& context) {
  const Part& file = context.main;
  if (file.bytes.size() > context.options.limits.header_bytes) {
    fail(Failure::OverLimit, "the index '{}' is over the limit of {} bytes", file.name,
         context.options.limits.header_bytes);
  }
  Value index = parse_json(file.bytes.text(), fmt::format("the index '{}'", file.name));
  const Value::Map* map = index["weight_map"].map();
  if (map == nullptr || !std::ranges::all_of(*map, [](const auto& entry) { return entry.second.text() != nullptr; })) {
    fail(Failure::Damaged, "the \"weight_map\" of the index '{}' must give a file name for each tensor", file.name);
  }
  return index;
}

// In the order of their names, each once however it is spelled.
std::vector<Shard> shards_of(const Value::Map& weight_map, const DecodeContext& context) {
  std::set<std::string_view> names;
  for (const auto& [tensor, file] : weight_map) names.insert(*file.text());
  std::set<const Part*> seen;
  std::vector<Shard> shards;
  for (const std::string_view name : names) {
    const Part* part = context.parts.resolve(context.main, name);
    if (part == nullptr || seen.insert(part).second) shards.push_back({std::string(name), part});
  }
  return shards;
}

Model decode_shards(const std::vector<Shard>& shards, const DecodeContext& context) {
  return join_shards(shards, context.options.limits, [&](const Part& part) {
    const Format* format = format_of(part.bytes);
    if (format == nullptr) refuse_foreign(part);
    if (!is_checkpoint_format(format->name)) {
      fail(Failure::Damaged, "it is a file of the kind {}, but a shard must be safetensors or PyTorch", format->name);
    }
    return format->decode({part, context.parts, context.options});
  });
}

// The index gives only their names.
void list_absent_tensors(Model& model, const Value::Map& weight_map, const DecodeContext& context) {
  std::vector<std::string_view> present(model.tensors.size());
  std::ranges::transform(model.tensors, present.begin(), &Tensor::name);
  std::ranges::sort(present);
  std::vector<Tensor> absent;
  for (const auto& [name, file] : weight_map) {
    if (std::ranges::binary_search(present, std::string_view(name))) continue;
    const bool has_shard = context.parts.resolve(context.main, *file.text()) != nullptr;
    std::string reason = has_shard ? fmt::format("the index puts it in '{}', which does not hold it", *file.text())
                                   : fmt::format("its shard '{}' is missing", *file.text());
    absent.push_back(tensor_without_values(name, "unknown", {0}, 0, std::move(reason)));
  }
  for (Tensor& tensor : absent) model.tensors.push_back(std::move(tensor));
}

Model decode(const DecodeContext& context) {
  const Value index = read_index(context);
  const Value::Map& weight_map = *index["weight_map"].map();
  const std::vector<Shard> shards = shards_of(weight_map, context);
  Model model = decode_shards(shards, context);
  if (model.format.empty()) {
    model.format = shards.empty() || shards.front().name.ends_with(".safetensors") ? "safetensors" : "pytorch";
  }
  list_absent_tensors(model, weight_map, context);
  return model;
}

}  // namespace

bool is_checkpoint_format(std::string_view name) { return name == "safetensors" || name == "pytorch"; }

const Format& shard_index_format() {
  static constexpr Format kFormat{"index", recognises, decode};
  return kFormat;
}

std::vector<const Part*> indexed_shards(const DecodeContext& context) {
  const Value index = read_index(context);
  std::vector<const Part*> parts;
  for (const Shard& shard : shards_of(*index["weight_map"].map(), context)) {
    if (shard.part != nullptr) parts.push_back(shard.part);
  }
  return parts;
}

Model decode_numbered_shards(const DecodeContext& context) { return decode_shards(numbered_shards(context), context); }

}  // namespace weighbridge
