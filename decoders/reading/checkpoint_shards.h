#pragma once

#include <vector>

#include "decoders/format.h"

namespace weighbridge {

// Whether a hub checkpoint, with its shards, configuration and packed weights, can be in this format.
bool is_checkpoint_format(std::string_view name);

// model.safetensors.index.json and pytorch_model.bin.index.json.
const Format& shard_index_format();

// The parts that the index `context.main` names and that are present.
std::vector<const Part*> indexed_shards(const DecodeContext& context);

// The safetensors or PyTorch shards that are numbered like `context.main`, where there is no index.
Model decode_numbered_shards(const DecodeContext& context);

}  // namespace weighbridge
