#include "decoders/nvneural/nvneural.h"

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

NvNeuralIncludes nvneural_includes(const DecodeContext& context) {
  nvneural::Document document{};
  try {
    document = nvneural::read_document(context.main, context.options);
  } catch (const Error&) {
    return {};  // Decoding it says why.
  }
  NvNeuralIncludes includes;
  for (const auto& [name, declared] : document.templates) {
    if (!declared.source) continue;
    if (const Part* part = nvneural::find_include(context.main, *declared.source, context)) {
      includes.found.push_back(part);
    } else {
      includes.absent.emplace_back(nvneural::base_name(*declared.source));
    }
  }
  return includes;
}

}  // namespace weighbridge
