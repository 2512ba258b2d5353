#include "decoders/reading/config.h"

#include <algorithm>

#include "decoders/json.h"

namespace weighbridge {
namespace {

constexpr std::uint64_t kLargestConfig = 16 << 20;
constexpr std::string_view kConfig = "config.json";
constexpr std::string_view kQuantization = "quantization_config";
// AutoGPTQ and AutoAWQ once kept their settings apart.
constexpr std::string_view kQuantizationFiles[] = {"quantize_config.json", "quant_config.json"};

constexpr std::string_view kKeptKeys[] = {
    "model_type",  "architectures", "num_attention_heads", "num_key_value_heads", "n_head",
    "num_heads",   "head_dim",      "hidden_size",         "num_hidden_layers",   "tie_word_embeddings",
    "torch_dtype", "dtype",         kQuantization,
};

// Python writes NaN and Infinity bare, as in Mamba's time_step_limit, and JSON has neither.
std::string with_finite_numbers(std::string_view text) {
  std::string json;
  bool in_string = false;
  while (!text.empty()) {
    std::size_t taken = in_string && text.front() == '\\' ? 2 : 1;
    if (text.front() == '"') in_string = !in_string;
    std::string_view piece = text.substr(0, taken);
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (in_string || !text.starts_with(word)) continue;
      piece = "null";
      taken = word.size();
    }
    json += piece;
    text.remove_prefix(std::min(taken, text.size()));
  }
  return json;
}

Value read_beside(const DecodeContext& context, std::string_view name, std::vector<std::string>& warnings) {
  const Part* part = context.parts.resolve(context.main, name);
  if (part == nullptr) return {};
  try {
    if (part->bytes.size() > kLargestConfig) fail(Failure::OverLimit, "{} is over {} bytes", name, kLargestConfig);
    return parse_json(with_finite_numbers(part->bytes.text()), name);
  } catch (const Error& error) {
    warnings.push_back(fmt::format("{}; it is ignored", error.what()));
    return {};
  }
}

}  // namespace

Value read_config(const DecodeContext& context, std::vector<std::string>& warnings) {
  const Value config = read_beside(context, kConfig, warnings);
  Value::Map kept;
  for (const std::string_view key : kKeptKeys) {
    // A model of several modalities describes its language model one level down.
    const Value& value = config[key].is_null() ? config["text_config"][key] : config[key];
    if (!value.is_null()) kept.emplace_back(key, value);
  }
  for (const std::string_view name : kQuantizationFiles) {
    if (!member(kept, kQuantization).is_null()) break;
    Value settings = read_beside(context, name, warnings);
    if (settings.map() != nullptr) kept.emplace_back(kQuantization, std::move(settings));
  }
  return kept.empty() ? Value() : Value(std::move(kept));
}

bool is_config_name(std::string_view name) {
  return name == kConfig || std::ranges::find(kQuantizationFiles, name) != std::end(kQuantizationFiles);
}

}  // namespace weighbridge
