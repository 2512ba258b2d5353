#include "decoders/nvneural/nvneural.h"

#include <unordered_set>

#include "decoders/error.h"
#include "decoders/nvneural/document.h"

namespace weighbridge {
namespace {

std::string_view base_name(std::string_view path) { return path.substr(path.find_last_of("/\\") + 1); }

}  // namespace

const Format& nvneural_format() {
  static constexpr Format kFormat{"nvneural", [](Bytes) { return false; }, nullptr};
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
      not_found.insert(base_name(*declared.source));
    }
  }
  if (not_found.empty()) return names;
  // A template in a folder that the request forgot to include is still no main model.
  for (const Part& part : context.parts.all()) {
    if (&part != &context.main && not_found.contains(base_name(part.name))) names.push_back(part.name);
  }
  return names;
}

}  // namespace weighbridge
