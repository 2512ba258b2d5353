#include "decoders/tosa/blocks.h"

#include "decoders/error.h"
#include "decoders/tosa/window_check.h"
#include "kernels/element_type.h"

namespace weighbridge::tosa {
namespace {

using Names = flatbuffers::Vector<flatbuffers::Offset<flatbuffers::String>>;

// Bounds and padding values are stored as the bytes of one element.
Value single_element(const DataType* type, Bytes blob) {
  const ElementType* row = type != nullptr ? &element_type(type->storage) : nullptr;
  if (row == nullptr || row->block_values != 1 || blob.size() < row->block_bytes) return flat::opaque_bytes(blob);
  const auto decoded = [&]<class T>(T number) {
    row->decode(blob.data(), 1, &number);
    return number;
  };
  if (row->lane != Lane::Float32 && row->lane != Lane::Float64) return decoded(std::int64_t{});
  const double number = row->lane == Lane::Float32 ? decoded(0.0F) : decoded(0.0);
  return row->is_integer() ? Value(static_cast<std::int64_t>(number)) : Value(static_cast<float>(number));
}

}  // namespace

// The values of one block, by name.
class BlockReader::Scope {
 public:
  Scope(const wire::Block& block, const Numbering& numbering, Graph& graph) : graph_(graph) {
    const std::size_t count = flat::items(block.tensors()).size() + flat::items(block.shapes()).size();
    graph.values.reserve(count);
    indices_.reserve(count);
    for (const wire::Tensor* tensor : flat::items(block.tensors())) {
      const auto code = static_cast<std::uint32_t>(tensor->type());
      GraphValue& value = declare(flat::text(tensor->name()), numbering.type(code));
      if (value.dtype.empty()) value.dtype = fmt::format("type_{}", code);
      const auto& shape = flat::items(tensor->shape());
      if (!tensor->is_unranked()) value.shape.emplace(shape.begin(), shape.end());
      if (tensor->variable()) value.details.emplace_back("variable", true);
    }
    for (const wire::ShapeValue* shape : flat::items(block.shapes())) {
      declare(flat::text(shape->name()), numbering.type_named("SHAPE")).shape.emplace(1, shape->rank());
    }
    declared_ = graph.values.size();
  }

  const Graph& graph() const { return graph_; }
  const std::vector<const DataType*>& types() const { return types_; }

  // A name that is not declared gets a value without a type, so that the edge is still there.
  std::vector<std::size_t> resolve(const Names* names, std::string_view kind, std::vector<std::string>& problems) {
    std::vector<std::size_t> values;
    bool reported = false;
    for (const flatbuffers::String* stored : flat::items(names)) {
      const std::string_view name = stored->string_view();
      if (!indices_.contains(name)) declare(name, nullptr);
      values.push_back(indices_.at(name));
      if (values.back() >= declared_ && !std::exchange(reported, true)) {
        problems.push_back(fmt::format("{} '{}' is not declared among the block's tensors or shapes", kind, name));
      }
    }
    return values;
  }

 private:
  GraphValue& declare(std::string_view name, const DataType* type) {
    const std::size_t index = graph_.values.size();
    indices_.emplace(name, index);
    types_.push_back(type);
    return graph_.values.emplace_back(GraphValue{.name = name.empty() ? fmt::format("#{}", index) : std::string(name),
                                                 .dtype = std::string(type != nullptr ? type->dtype : "")});
  }

  Graph& graph_;
  std::unordered_map<std::string_view, std::size_t> indices_;
  std::vector<const DataType*> types_;
  std::size_t declared_ = 0;
};

BlockReader::BlockReader(File& file, ProfileCheck& profiles) : file_(file), profiles_(profiles) {
  const wire::Region* region = nullptr;
  for (std::size_t index = 0; index < file.blocks().size(); ++index) {
    const PlacedBlock& placed = file.blocks()[index];
    if (std::exchange(region, placed.region) != placed.region)
      first_block_of_region_.emplace(flat::text(region->name()), index);
    block_in_region_.emplace(std::pair(region, flat::text(placed.block->name())), index);
  }
  if (const auto main = first_block_of_region_.find("main"); main != first_block_of_region_.end()) {
    const auto named = block_in_region_.find({file.blocks()[main->second].region, "main"});
    entry_ = named != block_in_region_.end() ? named->second : main->second;
  }
}

std::size_t BlockReader::graph_index(std::size_t block) const {
  if (block == entry_) return 0;
  return block < entry_ ? block + 1 : block;
}

Graph BlockReader::read(std::size_t block, std::string& graph_error) {
  const PlacedBlock& placed = file_.blocks()[block];
  // A body is called by the name of its region where it has one to itself.
  const bool alone = placed.region->blocks()->size() == 1 && !flat::text(placed.region->name()).empty();
  Graph graph{.name = std::string(flat::text(alone ? placed.region->name() : placed.block->name()))};
  Scope scope(*placed.block, file_.numbering(), graph);

  std::vector<std::string> problems;
  graph.inputs = scope.resolve(placed.block->inputs(), "input", problems);
  graph.outputs = scope.resolve(placed.block->outputs(), "output", problems);
  if (!problems.empty()) graph_error = fmt::format("in block '{}', {}", graph.name, problems.front());
  graph.nodes.reserve(flat::items(placed.block->operators()).size());
  for (const wire::Operator* stored : flat::items(placed.block->operators())) {
    graph.nodes.push_back(read_node(*stored, placed.region, scope));
  }
  return graph;
}

Node BlockReader::read_node(const wire::Operator& stored, const wire::Region* region, Scope& scope) {
  std::vector<std::string> problems;
  const std::vector<std::size_t> inputs = scope.resolve(stored.inputs(), "input", problems);
  const std::vector<std::size_t> outputs = scope.resolve(stored.outputs(), "output", problems);
  const auto code = static_cast<std::uint32_t>(stored.op());
  const std::string_view name = file_.numbering().operator_name(code);
  const OperatorFacts* known = file_.numbering().facts(name);
  const OperatorFacts unknown{.name = name.empty() ? std::to_string(code) : std::string(name)};
  const OperatorFacts& facts = known != nullptr ? *known : unknown;

  Node node = make_node(facts, {inputs.begin(), inputs.end()}, {outputs.begin(), outputs.end()});
  node.problems = std::move(problems);
  read_attributes(stored, inputs.empty() ? nullptr : scope.types()[inputs.front()], node);
  add_branches(region, node);
  if (stored.location() != nullptr && !flat::text(stored.location()->text()).empty()) {
    node.details.emplace_back("location", flat::text(stored.location()->text()));
  }
  profiles_.check(facts, scope.types(), node);
  check_window(scope.graph(), node);
  return node;
}

void BlockReader::read_attributes(const wire::Operator& stored, const DataType* operand_type, Node& node) {
  const Numbering& numbering = file_.numbering();
  if (numbering.attributes() == nullptr) return;
  const auto read_blob = [&](std::string_view field, Bytes blob) {
    if (field.ends_with("_fp")) return single_element(numbering.type_named("FP32"), blob);
    return single_element(field.ends_with("_val") ? operand_type : nullptr, blob);
  };
  try {
    file_.buffer().read_member(*numbering.attributes(), static_cast<std::uint8_t>(stored.attribute_type()),
                               stored.attribute(), read_blob, node.attributes, node.problems);
  } catch (const Error& error) {
    if (error.failure() != Failure::Damaged) throw;
    node.problems.push_back(fmt::format("its attributes cannot be read: {}", error.what()));
  }
}

void BlockReader::add_branches(const wire::Region* region, Node& node) const {
  for (const auto& [name, value] : node.attributes) {
    if (value.text() == nullptr || (!name.ends_with("_branch") && !name.ends_with("_graph"))) continue;
    if (const auto own = first_block_of_region_.find(*value.text()); own != first_block_of_region_.end()) {
      node.branches.push_back({name, graph_index(own->second)});
    } else if (const auto near = block_in_region_.find({region, *value.text()}); near != block_in_region_.end()) {
      node.branches.push_back({name, graph_index(near->second)});
    } else {
      node.problems.push_back(fmt::format("{} is '{}', but no region or block has that name", name, *value.text()));
    }
  }
}

}  // namespace weighbridge::tosa
