#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "decoders/format.h"

namespace weighbridge {

// A name such as model-00002-of-00005.safetensors, around its first number.
struct ShardName {
  std::string_view before;
  std::string_view digits;
  std::string_view after;
  std::uint32_t number;
  std::uint32_t total;
};
std::optional<ShardName> shard_name(std::string_view name);

struct Shard {
  std::string name;
  const Part* part;  // Null when it is missing.
};

// The whole set that `context.main` belongs to by its name; none if its name is not a shard's.
std::vector<Shard> numbered_shards(const DecodeContext& context);

// One model of all the shards' tensors, which names those that are missing. An error names its shard.
Model join_shards(const std::vector<Shard>& shards, const Limits& limits,
                  const std::function<Model(const Part&)>& decode);

}  // namespace weighbridge
