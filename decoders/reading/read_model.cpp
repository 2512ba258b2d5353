#include "decoders/read_model.h"

#include <algorithm>
#include <utility>

#include "decoders/archive/archive.h"
#include "decoders/error.h"
#include "decoders/packed/packed.h"
#include "decoders/reading/budget.h"
#include "decoders/reading/checkpoint_shards.h"
#include "decoders/reading/config.h"
#include "decoders/reading/formats.h"
#include "decoders/reading/selection.h"
#include "decoders/reading/shards.h"

namespace weighbridge {
namespace {

constexpr std::string_view kModelChoice = "model";
constexpr unsigned kDeepestArchive = 4;  // A tar.gz counts as two.

// What is left to do as reading goes down into archives.
struct Descent {
  ReadOptions options;
  std::string choice;  // Empty once it has chosen.
  unsigned depth = 0;
};

FoundModel select(const Parts& parts, std::string_view main_part, Descent& descent) {
  const Part* lone = parts.all().size() == 1 ? &parts.all().front() : nullptr;
  if (!main_part.empty()) {
    lone = parts.find(main_part);
    if (lone == nullptr) fail(Failure::BadRequest, "there is no file named '{}' to read", main_part);
  }
  if (lone != nullptr) {
    const FoundModel selection = select_file(*lone);
    if (descent.choice.empty() || selection.format == &archive_format()) return selection;
  }
  return select_model(parts, descent.options, std::exchange(descent.choice, {}));
}

void complete_checkpoint(Model& model, const DecodeContext& context) {
  Value config = read_config(context, model.warnings);
  derive_packed_weights(model, config["quantization_config"]);
  if (config.is_null()) return;
  for (auto& [key, value] : model.metadata) {
    if (key == "config") key = "config (in the file)";
  }
  model.metadata.emplace_back("config", std::move(config));
}

Model decode(const FoundModel& selection, const Parts& parts, const ReadOptions& options) {
  const DecodeContext context{*selection.main, parts, options};
  Model model = selection.with_numbered_shards ? decode_numbered_shards(context) : selection.format->decode(context);
  check_tensor_count(model.tensors.size(), options.limits);
  if (is_checkpoint_format(model.format)) complete_checkpoint(model, context);

  const auto shard = shard_name(selection.main->name);
  if (shard && shard->total > 1 && !selection.with_numbered_shards && is_checkpoint_format(selection.format->name)) {
    model.warnings.push_back(fmt::format("this is shard {} of {}; give their folder or index to read the whole model",
                                         shard->number, shard->total));
  }
  check_implied_values(model, options.limits);
  finish_model(model);
  return model;
}

Parts open_archive(const Part& archive, Descent& descent) {
  if (++descent.depth > kDeepestArchive) {
    fail(Failure::OverLimit, "'{}' lies inside {} archives, the limit. Unpack it first", archive.name, kDeepestArchive);
  }
  Limits& limits = descent.options.limits;
  Unpacked unpacked = unpack(archive, descent.options, limits.parts);
  limits.inflated_bytes -= unpacked.inflated_bytes;
  return Parts(std::move(unpacked.members));
}

Model read(const Parts& parts, std::string_view main_part, Descent& descent) {
  const FoundModel selection = select(parts, main_part, descent);
  Model model = selection.format == &archive_format() ? read(open_archive(*selection.main, descent), {}, descent)
                                                      : decode(selection, parts, descent.options);
  for (const Part& part : parts.all()) {
    if (model.owners.empty() || model.owners.back() != part.owner) model.owners.push_back(part.owner);
  }
  if (!selection.passed_over.empty()) {
    model.warnings.push_back(fmt::format("read '{}'; to read {} instead, use --model NAME or ?model=NAME",
                                         selection.main->name, selection.passed_over));
  }
  return model;
}

}  // namespace

Model read_model(const Parts& parts, const ReadOptions& options, std::string_view main_part) {
  if (parts.all().size() > options.limits.parts) {
    fail(Failure::OverLimit, "there are {} files, over the limit of {}", parts.all().size(), options.limits.parts);
  }
  const std::string* choice = member(options.choices, kModelChoice).text();
  Descent descent{options, choice != nullptr ? *choice : ""};
  return read(parts, main_part, descent);
}

}  // namespace weighbridge
