#include "decoders/tosa/blocks.h"

#include <map>
#include <optional>

#include <fmt/core.h>

#include "decoders/tosa/attributes.h"
#include "decoders/tosa/profiles.h"
#include "decoders/tosa/window_check.h"

namespace weighbridge::tosa {
namespace {

class BlockReader {
 public:
  BlockReader(File& file, Model& model)
      : file_(file), model_(model), blocks_(file.blocks()), profiles_(file.numbering()), scopes_(blocks_.size()) {
    move_entry_first();
    for (std::size_t graph = 0; graph < blocks_.size(); ++graph) {
      const auto& [region, block] = blocks_[graph];
      if (region->blocks()->Get(0) == block) first_in_region_.emplace(flat::text(region->name()), graph);
      named_in_region_.emplace(std::pair(region, flat::text(block->name())), graph);
    }
  }

  BlockGraphs read() {
    model_.graphs.resize(blocks_.size());
    BlockGraphs graphs;
    for (std::size_t graph = 0; graph < blocks_.size(); ++graph) {
      read_with_bodies(graph);
      scopes_[graph]->append_captures(graphs.captures);
      graphs.of_block.push_back(&model_.graphs[graph]);
    }
    if (entry_ != 0)
      std::rotate(graphs.of_block.begin(), graphs.of_block.begin() + 1, graphs.of_block.begin() + entry_ + 1);
    model_.graph_details = profiles_.summary();
    return graphs;
  }

 private:
  // Block main of region main, or failing that the region's first.
  void move_entry_first() {
    const auto rank = [](const PlacedBlock& placed) {
      const bool in_main = flat::text(placed.region->name()) == "main";
      return std::pair(in_main, in_main && flat::text(placed.block->name()) == "main");
    };
    const auto entry = std::max_element(blocks_.begin(), blocks_.end(),
                                        [&](const auto& a, const auto& b) { return rank(a) < rank(b); });
    entry_ = entry - blocks_.begin();
    if (entry_ != 0) std::rotate(blocks_.begin(), entry, entry + 1);
  }

  // A body is read after the first block that calls it, whose values it can see.
  void read_with_bodies(std::size_t first) {
    std::vector<std::pair<std::size_t, const Scope*>> waiting{{first, nullptr}};
    while (!waiting.empty()) {
      const auto [graph, outer] = waiting.back();
      waiting.pop_back();
      if (scopes_[graph]) continue;
      read_block(graph, outer);
      for (const Node& node : model_.graphs[graph].nodes) {
        for (const Branch& branch : node.branches) waiting.emplace_back(branch.graph, &*scopes_[graph]);
      }
    }
  }

  void read_block(std::size_t index, const Scope* outer) {
    const auto& [region, block] = blocks_[index];
    Graph& graph = model_.graphs[index];
    // A body is called by the name of its region where it has one to itself.
    const bool alone = region->blocks()->size() == 1 && !flat::text(region->name()).empty();
    graph.name = flat::text(alone ? region->name() : block->name());
    Scope& scope = scopes_[index].emplace(file_, *block, outer, graph);
    profiles_.check(*block);

    std::vector<std::string> problems;
    graph.inputs = scope.resolve(block->inputs(), "input", Scope::Access::Read, problems);
    graph.nodes.reserve(flat::items(block->operators()).size());
    for (const wire::Operator* stored : flat::items(block->operators()))
      graph.nodes.push_back(read_node(*stored, region, scope));
    graph.outputs = scope.resolve(block->outputs(), "output", Scope::Access::Read, problems);
    if (!problems.empty()) model_.graph_error = fmt::format("in block '{}', {}", graph.name, problems.front());
  }

  Node read_node(const wire::Operator& stored, const wire::Region* region, Scope& scope) {
    std::vector<std::string> problems;
    const std::vector<std::size_t> inputs = scope.resolve(stored.inputs(), "input", Scope::Access::Read, problems);
    const std::vector<std::size_t> outputs = scope.resolve(stored.outputs(), "output", Scope::Access::Write, problems);
    const auto code = static_cast<std::uint32_t>(stored.op());
    const std::string_view name = file_.numbering().operator_name(code);
    const OperatorFacts* known = file_.numbering().facts(name);
    const OperatorFacts unknown{.name = name.empty() ? std::to_string(code) : std::string(name)};
    const OperatorFacts& facts = known != nullptr ? *known : unknown;

    Node node = make_node(facts, {inputs.begin(), inputs.end()}, {outputs.begin(), outputs.end()});
    node.problems = std::move(problems);
    read_attributes(file_, stored, inputs.empty() ? nullptr : scope.types()[inputs.front()], node);
    add_branches(region, node);
    if (stored.location() != nullptr && !flat::text(stored.location()->text()).empty()) {
      node.details.emplace_back("location", flat::text(stored.location()->text()));
    }
    profiles_.check(facts, scope.types(), node);
    check_window(scope.graph(), node);
    return node;
  }

  void add_branches(const wire::Region* region, Node& node) const {
    for (const auto& [name, value] : node.attributes) {
      if (value.text() == nullptr || (!name.ends_with("_branch") && !name.ends_with("_graph"))) continue;
      if (const auto own = first_in_region_.find(*value.text()); own != first_in_region_.end()) {
        node.branches.push_back({name, own->second});
      } else if (const auto near = named_in_region_.find({region, *value.text()}); near != named_in_region_.end()) {
        node.branches.push_back({name, near->second});
      } else {
        node.problems.push_back(fmt::format("{} is '{}', but no region or block has that name", name, *value.text()));
      }
    }
  }

  File& file_;
  Model& model_;
  std::vector<PlacedBlock> blocks_;  // In the order of the graphs.
  std::ptrdiff_t entry_ = 0;         // Where the first of them is in the file.
  ProfileCheck profiles_;
  std::vector<std::optional<Scope>> scopes_;
  std::unordered_map<std::string_view, std::size_t> first_in_region_;
  std::map<std::pair<const wire::Region*, std::string_view>, std::size_t> named_in_region_;
};

}  // namespace

BlockGraphs read_blocks(File& file, Model& model) { return BlockReader(file, model).read(); }

}  // namespace weighbridge::tosa
