#include "decoders/nvneural/nvneural.h"

#include <unordered_set>

#include "decoders/error.h"
#include "decoders/nvneural/graph.h"
#include "decoders/nvneural/weights.h"

namespace weighbridge {
namespace {

// A broken graph hides no weights. Without any, nothing would be left to show, and the file is refused.
Model decode(const DecodeContext& context) {
  const bool inlines = nvneural::is_on(context.options, "inline");
  const nvneural::Document main = nvneural::read_document(context.main, context.options);
  Model model{.format = "nvneural", .version = main.version, .metadata = main.attributes, .warnings = main.warnings};
  nvneural::Linked linked;
  std::optional<Error> fault;
  try {
    linked = nvneural::link(main, context);
  } catch (const Error& error) {
    fault = error;
  }
  model.tensors = nvneural::read_weights(context, linked.items);
  for (const auto& [name, included] : linked.included) {
    model.warnings.insert(model.warnings.end(), included.warnings.begin(), included.warnings.end());
  }
  try {
    if (!fault) nvneural::build_graph(main, linked, inlines, model);
  } catch (const Error& error) {
    fault = error;
  }
  if (fault && model.tensors.empty()) throw Error(*fault);
  if (fault) model.graph_error = fault->what();
  return model;
}

}  // namespace

const Format& nvneural_format() {
  static constexpr Format kFormat{"nvneural", nvneural::has_model_root, decode};
  return kFormat;
}

std::vector<std::string> nvneural_includes(const DecodeContext& context) {
  nvneural::Document document{};
  try {
    document = nvneural::read_document(context.main, context.options);
  } catch (const Error&) {
    return {};  // Decoding it says why.
  }
  std::vector<std::string> names;
  std::unordered_set<std::string_view> not_found;
  for (const auto& [name, declared] : document.templates) {
    if (!declared.source) continue;
    if (const Part* part = nvneural::find_include(context.main, *declared.source, context)) {
      names.push_back(part->name);
    } else {
      not_found.insert(nvneural::base_name(*declared.source));
    }
  }
  if (not_found.empty()) return names;
  // A template in a folder that the request forgot to include is still no main model.
  for (const Part& part : context.parts.all()) {
    if (&part != &context.main && not_found.contains(nvneural::base_name(part.name))) names.push_back(part.name);
  }
  return names;
}

}  // namespace weighbridge
