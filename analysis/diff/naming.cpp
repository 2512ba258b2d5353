#include "analysis/diff/naming.h"

#include <algorithm>
#include <charconv>

#include <fmt/core.h>

namespace weighbridge::diff {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

constexpr std::string_view kAnonymousStarts[] = {
    "onnx::",     "tfl.pseudo_", "arith.constant", "std.constant", "const_fold_opt", "_v_",          "val_",
    "ortshared_", "#",           "arr_",           "Constant_",    "const_",         "initializer_",
};

constexpr std::string_view kAppendedEndings[] = {
    ":0",
    "/.ATTRIBUTES/VARIABLE_VALUE",
    "/ReadVariableOp/resource",
    "/ReadVariableOp",
    "/read",
    "_quantized",
    "_dequantized",
    "(fix)",
    "(reshaped)",
    "_const",
    "_new",
    "_transposed",
};

constexpr std::pair<std::string_view, std::string_view> kLastWords[] = {
    {".kernel", ".weight"}, {".weights", ".weight"},           {".gamma", ".weight"},
    {".beta", ".bias"},     {".moving.mean", ".running.mean"}, {".moving.variance", ".running.var"},
};

constexpr std::pair<std::string_view, Projection> kProjectionWords[] = {
    {"q", Projection::Query},     {"wq", Projection::Query},  {"query", Projection::Query}, {"k", Projection::Key},
    {"wk", Projection::Key},      {"key", Projection::Key},   {"v", Projection::Value},     {"wv", Projection::Value},
    {"value", Projection::Value}, {"gate", Projection::Gate}, {"up", Projection::Up},       {"down", Projection::Down},
};

struct GgufName {
  std::string_view hub;
  std::string_view gguf;
  int pass = 0;
};

// By the end of the name.
constexpr GgufName kModelNames[] = {
    {"embed_tokens", "token_embd"},
    {"tok_embeddings", "token_embd"},
    {"wte", "token_embd"},
    {"word_embeddings", "token_embd"},
    {"embed_in", "token_embd"},
    {"wpe", "position_embd"},
    {"position_embeddings", "position_embd"},
    {"token_type_embeddings", "token_types"},
    {"embeddings.LayerNorm", "token_embd_norm"},
    {"norm", "output_norm"},
    {"norm_f", "output_norm"},
    {"ln_f", "output_norm"},
    {"final_layernorm", "output_norm"},
    {"final_layer_norm", "output_norm"},
    {"lm_head", "output"},
    {"embed_out", "output"},
};

// By what follows the layer's number.
constexpr GgufName kLayerNames[] = {
    {"self_attn.q_proj", "attn_q"},
    {"self_attn.k_proj", "attn_k"},
    {"self_attn.v_proj", "attn_v"},
    {"self_attn.o_proj", "attn_output"},
    {"self_attn.dense", "attn_output"},
    {"self_attn.qkv_proj", "attn_qkv"},
    {"self_attn.q_norm", "attn_q_norm"},
    {"self_attn.k_norm", "attn_k_norm"},
    {"mlp.gate_proj", "ffn_gate"},
    {"mlp.up_proj", "ffn_up"},
    {"mlp.gate_up_proj", "ffn_up"},
    {"mlp.down_proj", "ffn_down"},
    {"mlp.fc1", "ffn_up"},
    {"mlp.fc2", "ffn_down"},
    {"mlp.gate", "ffn_gate_inp"},
    {"block_sparse_moe.gate", "ffn_gate_inp"},
    {"input_layernorm", "attn_norm"},
    {"pre_feedforward_layernorm", "ffn_norm"},
    {"post_feedforward_layernorm", "post_ffw_norm"},
    {"post_attention_layernorm", "ffn_norm", 1},
    {"post_attention_layernorm", "post_attention_norm", 2},
    // Meta's and Mistral's own checkpoints.
    {"attention.wq", "attn_q"},
    {"attention.wk", "attn_k"},
    {"attention.wv", "attn_v"},
    {"attention.wo", "attn_output"},
    {"attention_norm", "attn_norm"},
    {"ffn_norm", "ffn_norm"},
    {"feed_forward.w1", "ffn_gate"},
    {"feed_forward.w2", "ffn_down"},
    {"feed_forward.w3", "ffn_up"},
    // GPT-2.
    {"ln_1", "attn_norm"},
    {"ln_2", "ffn_norm"},
    {"attn.c_attn", "attn_qkv"},
    {"attn.c_proj", "attn_output"},
    {"mlp.c_fc", "ffn_up"},
    {"mlp.c_proj", "ffn_down"},
    // BERT.
    {"attention.self.query", "attn_q"},
    {"attention.self.key", "attn_k"},
    {"attention.self.value", "attn_v"},
    {"attention.output.dense", "attn_output"},
    {"attention.output.LayerNorm", "attn_output_norm"},
    {"intermediate.dense", "ffn_up"},
    {"output.dense", "ffn_down"},
    {"output.LayerNorm", "layer_output_norm"},
    // Mamba.
    {"norm", "attn_norm"},
    {"mixer.in_proj", "ssm_in"},
    {"mixer.conv1d", "ssm_conv1d"},
    {"mixer.x_proj", "ssm_x"},
    {"mixer.dt_proj", "ssm_dt"},
    {"mixer.A_log", "ssm_a"},
    {"mixer.D", "ssm_d"},
    {"mixer.out_proj", "ssm_out"},
};

}  // namespace

bool is_anonymous(std::string_view name) {
  const auto is_counter = [](std::string_view text) { return std::all_of(text.begin(), text.end(), is_digit); };
  if (is_counter(name) || (name.ends_with("_output_0") && mentions(name, {"Constant"}))) return true;
  return std::any_of(std::begin(kAnonymousStarts), std::end(kAnonymousStarts), [&](std::string_view start) {
    return name.starts_with(start) && (is_digit(name.back()) || mentions(start, {"."}));
  });
}

std::string plain_name(std::string_view name) {
  for (std::size_t before = 0; before != name.size();) {
    before = name.size();
    for (const std::string_view ending : kAppendedEndings) {
      if (name.ends_with(ending)) name.remove_suffix(ending.size());
    }
  }
  std::string plain;
  for (const char letter : name) {
    const bool separates = letter == '.' || letter == '/' || letter == '_';
    if (!separates || (!plain.empty() && plain.back() != '.')) plain += separates ? '.' : letter;
  }
  for (const auto& [theirs, ours] : kLastWords) {
    if (plain.ends_with(theirs)) plain.replace(plain.size() - theirs.size(), theirs.size(), ours);
  }
  return plain;
}

std::string family_name(std::string_view name) {
  std::string family(name);
  std::erase_if(family, is_digit);
  return family;
}

std::string numbers_in(std::string_view name) {
  std::string numbers;
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (!is_digit(name[at])) continue;
    numbers += name[at];
    if (at + 1 == name.size() || !is_digit(name[at + 1])) numbers += '.';
  }
  return numbers;
}

std::optional<std::uint64_t> layer_number(std::string_view name) {
  const std::string_view before = name.substr(0, name.find_first_of("0123456789"));
  const bool is_listed =
      before.ends_with('.') || before.ends_with('/') || mentions(before, {"layer_", "layers_", "block"});
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(name.data() + before.size(), name.data() + name.size(), number);
  return is_listed && error == std::errc{} && end != name.data() + name.size() ? std::optional(number) : std::nullopt;
}

Projection projection_of(std::string_view name) {
  Projection found = Projection::None;
  while (!name.empty()) {
    const std::string_view word = name.substr(0, name.find_first_of("._/"));
    name.remove_prefix(std::min(name.size(), word.size() + 1));
    for (const auto& [known, projection] : kProjectionWords) {
      if (word != known) continue;
      if (found != Projection::None && found != projection) return Projection::None;  // Such as gate_up_proj.
      found = projection;
    }
  }
  return found;
}

std::string gguf_name(std::string_view hub_name, int pass) {
  if (mentions(hub_name, {"vision", "visual", "audio"})) return "";
  const std::string_view ending = hub_name.ends_with(".weight") ? ".weight"
                                  : hub_name.ends_with(".bias") ? ".bias"
                                                                : "";
  const std::string dotted = "." + std::string(hub_name.substr(0, hub_name.size() - ending.size()));
  const std::string_view stem = dotted;
  for (std::size_t dot = 0, next = 0; (next = stem.find('.', dot + 1)) != stem.npos; dot = next) {
    const std::string_view layer = stem.substr(dot + 1, next - dot - 1);
    if (layer.empty() || !std::all_of(layer.begin(), layer.end(), is_digit)) continue;
    for (const GgufName& row : kLayerNames) {
      if (row.pass == pass && stem.substr(next + 1) == row.hub)
        return fmt::format("blk.{}.{}{}", layer, row.gguf, ending);
    }
    return "";
  }
  for (const GgufName& row : kModelNames) {
    if (stem.ends_with(row.hub) && stem[stem.size() - row.hub.size() - 1] == '.')
      return fmt::format("{}{}", row.gguf, ending);
  }
  return "";
}

}  // namespace weighbridge::diff
