#include "decoders/tosa/tosa.h"

#include "decoders/archive/scratch.h"
#include "decoders/error.h"
#include "decoders/tosa/blocks.h"
#include "decoders/tosa/constants.h"
#include "decoders/tosa/json_form.h"

namespace weighbridge::tosa {
namespace {

bool is_binary_form(Bytes content) { return flat::has_identifier(content, wire::RootIdentifier()); }

File open(const DecodeContext& context, Model& model) {
  if (is_binary_form(context.main.bytes)) {
    const Part main = aligned(context.main, alignof(flatbuffers::uoffset_t), context.options);
    model.owners.push_back(main.owner);
    return File(main.bytes);
  }
  const auto json = std::make_shared<const CompiledJson>(compile_json(context.main.bytes, context.options.limits));
  model.owners.push_back(json);
  return File(Bytes(json->flat_buffer), json.get());
}

void check_counts(const File& file, const Limits& limits) {
  std::uint64_t tensors = 0;
  std::uint64_t nodes = 0;
  for (const PlacedBlock& placed : file.blocks()) {
    tensors += flat::items(placed.block->tensors()).size() + flat::items(placed.block->shapes()).size();
    nodes += flat::items(placed.block->operators()).size();
  }
  flat::check_counts(tensors, nodes, limits);
}

std::string software_text(const wire::SoftwareVersion& version) {
  return fmt::format("{}.{}.{}{}", version._major(), version._minor(), version._micro(),
                     flat::text(version._modifier()));
}

void describe(const File& file, Model& model) {
  model.version = version_text(*file.root().version());
  if (const wire::SoftwareVersion* writer = file.root().software_version()) {
    model.producer = "TOSA serializer " + software_text(*writer);
  }
  if (const wire::Compatibility* needs = file.root().compatibility()) {
    if (needs->min_reader_version() != nullptr) {
      model.metadata.emplace_back("min_reader_version", software_text(*needs->min_reader_version()));
    }
    model.metadata.emplace_back("features", needs->features());
  }
  if (file.numbering().is_draft()) {
    model.warnings.push_back(
        fmt::format("it has the numbering of a draft from {}, whose operator attributes are not read",
                    file.numbering().edition() == Edition::Draft2024 ? "2024" : "early 2025"));
  }
}

Model decode(const DecodeContext& context) {
  Model model{.format = "tosa"};
  File file = open(context, model);
  check_counts(file, context.options.limits);
  describe(file, model);
  read_constants(file, read_blocks(file, model), model);
  return model;
}

bool recognises(Bytes content) { return is_binary_form(content) || is_json_form(content); }

}  // namespace
}  // namespace weighbridge::tosa

namespace weighbridge {

const Format& tosa_format() {
  static constexpr Format kFormat{"tosa", tosa::recognises, tosa::decode};
  return kFormat;
}

}  // namespace weighbridge
