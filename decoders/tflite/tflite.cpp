#include "decoders/tflite/tflite.h"

#include "decoders/archive/scratch.h"
#include "decoders/error.h"
#include "decoders/tflite/constants.h"
#include "decoders/tflite/file.h"
#include "decoders/tflite/metadata.h"
#include "decoders/tflite/subgraph.h"

namespace weighbridge::tflite {
namespace {

void check_counts(const File& file) {
  std::uint64_t tensors = 0;
  std::uint64_t nodes = 0;
  for (const wire::SubGraph* subgraph : flat::items(file.root().subgraphs())) {
    tensors += flat::items(subgraph->tensors()).size();
    nodes += flat::items(subgraph->operators()).size();
  }
  flat::check_counts(tensors, nodes, file.limits());
}

Model decode(const DecodeContext& context) {
  const Part main = aligned(context.main, alignof(flatbuffers::uoffset_t), context.options);
  const DecodeContext aligned_context{main, context.parts, context.options};
  File file(aligned_context);
  check_counts(file);
  Model model{.format = file.dialect() == Dialect::Circle ? "circle" : "tflite",
              .version = std::to_string(file.root().version()),
              .producer = std::string(flat::text(file.root().description())),
              .metadata = read_metadata(file),
              .owners = {main.owner}};

  const wire::CompressionMetadata* compression = compression_metadata(file);
  const auto& compressed = flat::items(compression != nullptr ? compression->subgraphs() : nullptr);
  const auto& subgraphs = flat::items(file.root().subgraphs());
  for (flatbuffers::uoffset_t index = 0; index < subgraphs.size(); ++index) {
    Graph& graph = model.graphs.emplace_back(read_graph(file, index, model.graph_error));
    if (index == 0) model.tensors.reserve(graph.values.size());
    read_constants(file, *subgraphs[index], index < compressed.size() ? compressed[index] : nullptr, graph, model);
  }
  if (Value::List signatures = read_signatures(file, model.graphs); !signatures.empty()) {
    model.graph_details.emplace_back("signatures", std::move(signatures));
  }
  return model;
}

}  // namespace
}  // namespace weighbridge::tflite

namespace weighbridge {

const Format& tflite_format() {
  static constexpr Format kFormat{"tflite", [](Bytes content) { return tflite::dialect_of(content).has_value(); },
                                  tflite::decode};
  return kFormat;
}

}  // namespace weighbridge
