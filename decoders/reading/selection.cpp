#include "decoders/reading/selection.h"

#include <algorithm>
#include <map>
#include <set>

#include "decoders/error.h"
#include "decoders/nvneural/nvneural.h"
#include "decoders/reading/checkpoint_shards.h"
#include "decoders/reading/foreign.h"
#include "decoders/reading/formats.h"
#include "decoders/reading/shards.h"

namespace weighbridge {
namespace {

using Candidates = std::vector<FoundModel>;

constexpr std::size_t kNamesListed = 20;

// How a hub checkpoint's name starts and ends, in the order in which transformers and diffusers look for one.
struct HubName {
  std::string_view stem;
  std::string_view extension;
};
constexpr HubName kHubNames[] = {
    {"model", ".safetensors"},
    {"diffusion_pytorch_model", ".safetensors"},
    {"pytorch_model", ".bin"},
    {"diffusion_pytorch_model", ".bin"},
};
// The same weights again, in another precision or under the publisher's own tensor names.
constexpr std::string_view kCopyStems[] = {"model.", "pytorch_model.", "diffusion_pytorch_model.", "consolidated"};
// What a training run leaves beside its model.
constexpr std::string_view kTrainerStems[] = {"training_args.", "optimizer.", "scheduler.", "scaler.", "rng_state"};

std::string_view base_of(std::string_view name) { return name.substr(name.rfind('/') + 1); }
std::string_view folder_of(std::string_view name) { return name.substr(0, name.rfind('/') + 1); }

template <class Stems>
bool starts_with_any(std::string_view name, const Stems& stems) {
  return std::ranges::any_of(stems, [&](std::string_view stem) { return name.starts_with(stem); });
}

// Whether `run` is one or more whole components of `path`.
bool has_components(std::string_view path, std::string_view run) {
  return fmt::format("/{}/", path).find(fmt::format("/{}/", run)) != std::string::npos;
}

bool is_clutter(std::string_view name) {
  return base_of(name).starts_with("._") || has_components(name, "__MACOSX") || has_components(name, ".git");
}

std::string listed(const Candidates& candidates) {
  std::string text;
  for (std::size_t index = 0; index < std::min(candidates.size(), kNamesListed); ++index) {
    text += fmt::format("{}'{}'", index == 0 ? "" : ", ", candidates[index].main->name);
  }
  if (candidates.size() > kNamesListed) text += fmt::format(" and {} more", candidates.size() - kNamesListed);
  return text;
}

// The parts that candidates read as their own: shards of an index, and templates.
std::set<const Part*> pieces_of(const Candidates& candidates, const Parts& parts, const ReadOptions& options) {
  std::set<const Part*> pieces;
  std::map<std::string, const Part*, std::less<>> missed_by;
  for (const FoundModel& candidate : candidates) {
    const DecodeContext context{*candidate.main, parts, options};
    if (candidate.format == &shard_index_format()) {
      for (const Part* shard : indexed_shards(context)) pieces.insert(shard);
    } else if (candidate.format == &nvneural_format()) {
      const NvNeuralIncludes includes = nvneural_includes(context);
      pieces.insert(includes.found.begin(), includes.found.end());
      for (const std::string& name : includes.absent) missed_by.emplace(name, candidate.main);
    }
  }
  for (const FoundModel& candidate : candidates) {
    const auto missed = missed_by.find(base_of(candidate.main->name));
    if (missed != missed_by.end() && missed->second != candidate.main) pieces.insert(candidate.main);
  }
  return pieces;
}

std::ptrdiff_t depth_of(const FoundModel& candidate) { return std::ranges::count(candidate.main->name, '/'); }

// Leaves one candidate for each model: no shard of an index, no template, and only the first of a numbered set.
void drop_pieces(Candidates& candidates, const Parts& parts, const ReadOptions& options) {
  const std::set<const Part*> pieces =
      candidates.size() > 1 ? pieces_of(candidates, parts, options) : std::set<const Part*>();
  const bool has_network = std::ranges::count(candidates, &nvneural_format(), &FoundModel::format) > 0;
  std::set<std::pair<std::string_view, std::string_view>> sets;
  Candidates models;
  for (FoundModel candidate : candidates) {
    if (pieces.contains(candidate.main) || (has_network && candidate.format->name == "npy")) continue;
    const auto shard = shard_name(candidate.main->name);
    candidate.with_numbered_shards = shard && is_checkpoint_format(candidate.format->name);
    const bool in_set = candidate.with_numbered_shards || (shard && candidate.format->name == "gguf");
    if (!in_set || sets.emplace(shard->before, shard->after).second) models.push_back(std::move(candidate));
  }
  if (models.empty() && !candidates.empty()) {  // They name one another, which reading one will show.
    const auto rank = [&](const FoundModel& one) { return std::pair(!pieces.contains(one.main), depth_of(one)); };
    models.push_back(*std::ranges::min_element(candidates, {}, rank));
  }
  candidates = std::move(models);
}

Candidates find_models(const Parts& parts, const ReadOptions& options) {
  Candidates candidates;
  for (const Part& part : parts.all()) {
    if (is_clutter(part.name)) continue;
    if (const Format* format = format_of(part.bytes)) candidates.push_back({&part, format});
  }
  drop_pieces(candidates, parts, options);
  return candidates;
}

// Read only when it is all there is, or when it is asked for.
bool is_accessory(const FoundModel& candidate) {
  const std::string_view format = candidate.format->name;
  return format == "npy" || candidate.format == &archive_format() ||
         (format == "pytorch" && starts_with_any(base_of(candidate.main->name), kTrainerStems));
}

// Lower for a name that a hub library would load first; none for any other name.
std::optional<std::size_t> hub_rank(std::string_view path) {
  std::string_view name = base_of(path);
  constexpr std::string_view kIndex = ".index.json";
  const auto shard = shard_name(name);
  const bool is_index = name.ends_with(kIndex);
  if (is_index) name.remove_suffix(kIndex.size());
  const std::string_view stem =
      shard ? shard->before.substr(0, shard->before.size() - 1) : name.substr(0, name.rfind('.'));
  for (std::size_t rank = 0; rank < std::size(kHubNames); ++rank) {
    if (stem == kHubNames[rank].stem && name.ends_with(kHubNames[rank].extension)) {
      return 2 * rank + (is_index || shard ? 1 : 0);
    }
  }
  return std::nullopt;
}

// A hub folder often holds one model several times over. Null unless every other candidate looks like such a copy.
const FoundModel* hub_default(const Candidates& candidates, const Parts& parts) {
  const FoundModel& best = *std::ranges::min_element(candidates, {}, [](const FoundModel& candidate) {
    return std::pair(depth_of(candidate), hub_rank(candidate.main->name).value_or(SIZE_MAX));
  });
  if (!hub_rank(best.main->name)) return nullptr;
  const std::string_view folder = folder_of(best.main->name);
  const bool has_config = parts.resolve(*best.main, "config.json") != nullptr;
  const auto is_copy = [&](const FoundModel& other) {
    const std::string& name = other.main->name;
    if (folder_of(name) != folder) return has_config && name.starts_with(folder);
    return hub_rank(name) ||
           (has_config && (other.format->name != "safetensors" || starts_with_any(base_of(name), kCopyStems)));
  };
  return std::ranges::all_of(candidates, is_copy) ? &best : nullptr;
}

// Says what the likeliest file is, where none can be read.
void refuse_if_foreign(const Parts& parts) {
  for (const Part& part : parts.all()) {
    if (!is_clutter(part.name) && stands_for_a_model(part)) refuse_foreign(part);
  }
}

FoundModel pick(const Candidates& found, const Parts& parts) {
  Candidates models = found;
  std::erase_if(models, is_accessory);
  if (models.empty()) models = found;
  const FoundModel* picked = models.size() == 1 ? &models.front() : hub_default(models, parts);
  if (picked == nullptr) {
    fail(Failure::BadRequest, "there are {} models here: {}. Choose one with --model NAME, or ?model=NAME in a request",
         models.size(), listed(models));
  }
  FoundModel selection = *picked;
  std::erase_if(models, [&](const FoundModel& other) { return other.main == selection.main; });
  if (!models.empty()) selection.passed_over = listed(models);
  return selection;
}

FoundModel pick_chosen(const Candidates& found, const Parts& parts, std::string_view choice) {
  while (choice.starts_with("./")) choice.remove_prefix(2);
  while (choice.ends_with('/')) choice.remove_suffix(1);
  const Part* exact = parts.find(choice);
  Candidates matches = found;
  std::erase_if(matches, [&](const FoundModel& candidate) {
    return exact != nullptr ? candidate.main != exact : !has_components(candidate.main->name, choice);
  });
  if (!matches.empty()) return pick(matches, parts);
  if (exact != nullptr) return select_file(*exact);
  fail(Failure::BadRequest, "no model here is named '{}'. There are: {}", choice,
       found.empty() ? "none" : listed(found));
}

}  // namespace

FoundModel select_file(const Part& part) {
  const Format* format = format_of(part.bytes);
  if (format == nullptr) refuse_foreign(part);
  return {&part, format};
}

FoundModel select_model(const Parts& parts, const ReadOptions& options, std::string_view choice) {
  const Candidates found = find_models(parts, options);
  if (!choice.empty()) return pick_chosen(found, parts, choice);
  if (std::ranges::all_of(found, is_accessory)) refuse_if_foreign(parts);
  if (found.empty()) {
    fail(Failure::UnknownFormat, "none of the {} files here is a model that Weighbridge reads. It reads {}",
         parts.all().size(), kFormatsRead);
  }
  return pick(found, parts);
}

}  // namespace weighbridge
