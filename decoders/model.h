#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "decoders/graph.h"
#include "decoders/tensor.h"
#include "decoders/value.h"

namespace weighbridge {

struct Model {
  std::string format;
  std::string version;
  std::string producer;
  Value::Map metadata;
  std::vector<Tensor> tensors;  // In file order, derived tensors last.

  std::vector<Graph> graphs;  // The main graph first; none in a format that has no graph.
  Value::Map graph_details;   // About all graphs: a partition tree, the profiles needed, synonyms.
  std::string graph_error;    // Why the graphs could not be read. The tensors are listed all the same.

  std::vector<std::string> missing;   // What is absent that no listed tensor shows, such as a shard.
  std::vector<std::string> warnings;  // Worth saying, but everything was read.

  std::vector<std::shared_ptr<const void>> owners;  // Keep alive what the views borrow.

  // For data that had to be unpacked: the bytes stay valid as long as the model.
  Bytes keep(std::string unpacked);

  // Appends a weight with the real values behind `sources`. The first of those becomes its codes, the others scales.
  // `dtype` is that of the codes, such as uint4.
  Tensor& add_derived(std::string logical_name, std::string dtype, Shape shape, ViewPtr values, Value quantization,
                      std::vector<std::size_t> sources);

  bool complete() const;
  // By logical name first, then by name.
  std::optional<std::size_t> find_tensor(std::string_view name) const;
};

// What is the same for every format, once its decoder is done: unique names, uses, aliases and roles.
void finish_model(Model& model);

}  // namespace weighbridge
