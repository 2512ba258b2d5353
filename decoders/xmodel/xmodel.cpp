#include "decoders/xmodel/xmodel.h"

#include <algorithm>
#include <set>

#include "decoders/error.h"
#include "decoders/protobuf/fields.h"
#include "decoders/xmodel/graph.h"
#include "decoders/xmodel/weights.h"

namespace weighbridge {
namespace {

using protobuf::Field;
using protobuf::Fields;

bool is_delimited(const Field* field, std::uint32_t first, std::uint32_t last) {
  return field && field->wire == protobuf::Wire::Delimited && field->number >= first && field->number <= last;
}

// There is no magic number. After an optional name comes an op: its name, its type, then only messages.
bool recognises(Bytes content) {
  Fields file(content, "");
  const Field* field = file.try_next();
  if (is_delimited(field, 1, 1)) field = file.try_next();
  if (!is_delimited(field, 5, 5)) return false;
  Fields op(field->content, "");
  if (!is_delimited(op.try_next(), 1, 1)) return false;
  const Field* type = op.try_next();
  if (!is_delimited(type, 2, 2)) return false;
  const std::string_view word = type->content.text();
  if (!std::all_of(word.begin(), word.end(), [](unsigned char c) { return c >= ' '; })) return false;
  const bool is_cut = field->content.size() < field->bits;
  const Field* last = nullptr;
  while (!op.at_end()) {
    last = op.try_next();
    if (!is_delimited(last, 3, 5)) return is_cut && !last;
  }
  return is_cut || is_delimited(last, 5, 5);
}

// The compiler's version is part of a key: "xcompiler.3.5.0", or "xcompiler:1.2.0" in older files.
std::string compiler_version(const Value::Map& attributes) {
  constexpr std::string_view kCompiler = "xcompiler";
  for (const std::string_view name : {"libs_info", "tools_commit_id"}) {
    const Value::Map* tools = member(attributes, name).map();
    if (!tools) continue;
    for (const auto& [key, commit] : *tools) {
      if (key.starts_with(kCompiler) && key.size() > kCompiler.size()) return key.substr(kCompiler.size() + 1);
    }
  }
  return {};
}

void describe(const xmodel::File& file, Model& model) {
  const Value::Map attributes = file.attributes.all();
  model.version = compiler_version(attributes);
  if (!model.version.empty()) model.producer = "xcompiler " + model.version;
  std::set<std::string> targets;
  for (const xmodel::Subgraph& child : file.root.children) {
    if (const Value target = child.attributes["dpu_name"]; target.text()) targets.insert(*target.text());
  }
  model.metadata = {{"graph_name", file.name}, {"compiled", !file.root.children.empty()}};
  if (!targets.empty()) model.metadata.emplace_back("targets", Value::list_of(targets));
  model.metadata.emplace_back("attributes", attributes);
}

Model decode(const DecodeContext& context) {
  const xmodel::File file = xmodel::read_file(context.main.bytes, context.options.limits);
  Model model{.format = "xmodel"};
  xmodel::read_weights(file, model);
  if (!file.has_tree) {
    model.missing.push_back(fmt::format(
        "the subgraph tree, and perhaps more ops: the file ends after {} bytes, so it may be cut short", file.size));
  }
  if (!file.root.attributes.raw("weights").empty()) {
    model.missing.emplace_back("the weights of this RNN container, which are one block without types or shapes");
  }
  try {
    describe(file, model);
    xmodel::read_graph(file, model);
  } catch (const Error& error) {
    model.graph_error = error.what();
  }
  return model;
}

}  // namespace

const Format& xmodel_format() {
  static constexpr Format kFormat{"xmodel", recognises, decode};
  return kFormat;
}

}  // namespace weighbridge
