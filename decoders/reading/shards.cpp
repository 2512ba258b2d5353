#include "decoders/reading/shards.h"

#include <algorithm>
#include <charconv>
#include <iterator>

#include "decoders/error.h"
#include "decoders/reading/budget.h"

namespace weighbridge {
namespace {

constexpr std::size_t kMissingNamed = 100;

template <class T>
void append(std::vector<T>& whole, std::vector<T>& more) {
  whole.insert(whole.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

Model decode_named(const Part& part, const std::function<Model(const Part&)>& decode) {
  try {
    return decode(part);
  } catch (const Error& error) {
    fail(error.failure(), "in the shard '{}': {}", part.name, error.what());
  }
}

}  // namespace

std::optional<ShardName> shard_name(std::string_view name) {
  constexpr std::string_view kOf = "-of-";
  const std::size_t of = name.rfind(kOf);
  if (of == std::string_view::npos || of == 0 || name.find('/', of) != std::string_view::npos) return std::nullopt;
  const std::size_t start = name.find_last_not_of("0123456789", of - 1) + 1;
  ShardName shard{name.substr(0, start), name.substr(start, of - start), name.substr(of), 0, 0};
  const auto read = [](std::string_view text, std::uint32_t& number) {
    return std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc{};
  };
  if (!read(shard.digits, shard.number) || !read(shard.after.substr(kOf.size()), shard.total)) return std::nullopt;
  return shard.number <= shard.total ? std::optional(shard) : std::nullopt;
}

std::vector<Shard> numbered_shards(const DecodeContext& context) {
  const auto name = shard_name(context.main.name);
  if (!name) return {};
  if (name->total > context.options.limits.parts) {
    fail(Failure::OverLimit, "'{}' is one of {} shards, over the limit of {} files", context.main.name, name->total,
         context.options.limits.parts);
  }
  std::vector<Shard> shards;
  for (std::uint64_t number = 0; number <= name->total; ++number) {
    std::string padded = fmt::format("{}{:0{}}{}", name->before, number, name->digits.size(), name->after);
    const Part* part = context.parts.find(padded);
    if (part == nullptr) part = context.parts.find(fmt::format("{}{}{}", name->before, number, name->after));
    shards.push_back({std::move(padded), part});
  }
  // Most sets count from 1. One that counts from 0 may end at its total or just before.
  if (shards.front().part == nullptr) {
    shards.erase(shards.begin());
  } else if (shards.back().part == nullptr) {
    shards.pop_back();
  }
  return shards;
}

Model join_shards(const std::vector<Shard>& shards, const Limits& limits,
                  const std::function<Model(const Part&)>& decode) {
  Model whole;
  std::vector<std::string> missing;
  std::size_t absent = 0;
  for (const Shard& shard : shards) {
    if (shard.part == nullptr) {
      if (++absent <= kMissingNamed) missing.push_back(shard.name);
      continue;
    }
    Model model = decode_named(*shard.part, decode);
    for (std::string& warning : model.warnings) warning = fmt::format("{}: {}", shard.name, warning);
    if (whole.format.empty()) {
      whole = std::move(model);
      continue;
    }
    append(whole.tensors, model.tensors);
    append(whole.warnings, model.warnings);
    append(whole.owners, model.owners);
    check_tensor_count(whole.tensors.size(), limits);
  }
  if (absent > kMissingNamed) missing.push_back(fmt::format("{} more shards", absent - kMissingNamed));
  append(whole.missing, missing);
  return whole;
}

}  // namespace weighbridge
