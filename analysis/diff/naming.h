// What the name of a tensor says about it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "decoders/strings.h"

namespace weighbridge::diff {

// Made up by an exporter from a counter, such as 459, onnx::MatMul_131 or tfl.pseudo_qconst5.
bool is_anonymous(std::string_view name);

// Without what converters append, with dots for all separators, and with PyTorch's words for Keras's.
std::string plain_name(std::string_view name);

// The same for every layer's tensor of one kind: the name without its numbers.
std::string family_name(std::string_view name);

// The rest of it: each number, followed by a dot.
std::string numbers_in(std::string_view name);

// Its first number, if that is a place in a list of layers and not a counter, as in dense_7/kernel.
std::optional<std::uint64_t> layer_number(std::string_view name);

// The projections that converters fuse, in the order in which they do.
enum class Projection : std::uint8_t { None, Query, Key, Value, Gate, Up, Down };

Projection projection_of(std::string_view name);

// A hub name may stand for several of llama.cpp's, by architecture. They are tried in this many passes.
inline constexpr int kGgufNamePasses = 3;

// What llama.cpp's converter calls the tensor; empty when that is not known.
std::string gguf_name(std::string_view hub_name, int pass);

}  // namespace weighbridge::diff
