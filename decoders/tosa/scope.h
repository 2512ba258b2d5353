#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "decoders/graph.h"
#include "decoders/name_map.h"
#include "decoders/tosa/file.h"

namespace weighbridge::tosa {

// A value that a body reads from a block around it, as the MLIR exporter writes loops.
struct Capture {
  GraphValue* inner;
  GraphValue* outer;
};

// The values of one block, by name. The first are its tensors and then its shapes, in order.
class Scope {
 public:
  using Names = flatbuffers::Vector<flatbuffers::Offset<flatbuffers::String>>;

  enum class Access : std::uint8_t { Read, Write };

  // `outer` is the finished scope of the block that calls this one, or null.
  Scope(File& file, const wire::Block& block, const Scope* outer, Graph& graph);

  const Graph& graph() const { return graph_; }
  // The type of each value; null where it is not known.
  const std::vector<const DataType*>& types() const { return types_; }

  // A name that is declared nowhere gets a value without a type, so that the edge is still there.
  std::vector<std::size_t> resolve(const Names* names, std::string_view kind, Access access,
                                   std::vector<std::string>& problems);

  // Once no more names will be resolved, since that moves the values.
  void append_captures(std::vector<Capture>& captures) const;

 private:
  struct Origin {
    const Scope* scope;
    std::size_t value;
  };

  struct Variable {
    std::size_t value;  // The one that holds what was last written.
    bool was_read = false;
  };

  GraphValue& declare(std::string_view name, const DataType* type);
  void capture(std::string_view name);
  std::size_t current_value(std::size_t declared, std::string_view name, Access access);

  File& file_;
  const Scope* outer_;
  Graph& graph_;
  NameMap<std::size_t> indices_;
  std::vector<const DataType*> types_;
  std::unordered_map<std::size_t, Variable> variables_;  // By their declared value.
  std::size_t declared_ = 0;
  std::vector<Origin> origins_;  // Of the values after the declared ones; no scope for those that have none.
};

}  // namespace weighbridge::tosa
