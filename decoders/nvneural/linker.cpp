#include "decoders/nvneural/linker.h"

#include <algorithm>
#include <span>
#include <unordered_map>

#include <fmt/format.h>

#include "decoders/error.h"
#include "decoders/post_order.h"

namespace weighbridge::nvneural {
namespace {

constexpr std::size_t kMaxLevels = 32;
constexpr std::size_t kMaxInlinedLayers = 100'000;
constexpr std::uint64_t kMaxInlinedBytes = 256 << 20;

// The layers of a template, with the file that they are in.
struct Source {
  const Document* document;
  const Body* layers;
  std::string key;  // "file", or "file#name" for an inner template.
};

// One expansion of a body.
struct Scope {
  const Document* document;
  std::string prefix;
  std::size_t first;  // Its items, and those nested in it.
  std::size_t end = 0;
};

// Names that an item reads, and where they were written.
struct References {
  std::size_t item;
  std::span<const std::string> names;
  std::size_t scope;
  const Layer* reader;
};

class Linker {
 public:
  explicit Linker(const DecodeContext& context) : context_(context) {}

  Linked link(const Document& main) {
    const Source source{&main, &main.layers, main.part->name};
    expand(source, "", nullptr);
    for (const References& references : references_) resolve(references);
    find_sources(main);
    return std::move(linked_);
  }

 private:
  template <class... Args>
  [[noreturn]] static void refuse(const Document& document, const Layer& layer, fmt::format_string<Args...> why,
                                  Args&&... args) {
    fail(Failure::Damaged, "{}: layer '{}' {}", document.part->name, layer.name,
         fmt::format(why, std::forward<Args>(args)...));
  }

  const Document& included(const Part& part) {
    auto known = linked_.included.find(part.name);
    if (known == linked_.included.end())
      known = linked_.included.emplace(part.name, read_document(part, context_.options)).first;
    return known->second;
  }

  const Source& source_of(const Document& document, const Layer& instance) {
    const auto declared = document.templates.find(instance.template_name);
    if (declared == document.templates.end()) {
      refuse(document, instance, "uses the template '{}', which its file does not declare", instance.template_name);
    }
    const auto& [name, body] = *declared;
    if (const auto known = sources_.find(&body); known != sources_.end()) return known->second;
    if (!body.source) return sources_[&body] = {&document, &body.layers, document.part->name + "#" + name};
    const Part* part = find_include(*document.part, *body.source, context_);
    if (!part) {
      refuse(document, instance,
             "needs '{}', which is not found among the model's files, beside it or in an include folder. Add it, or "
             "name its folder in the option include. Absolute paths, URLs and paths that leave the model's folder are "
             "never followed",
             *body.source);
    }
    const Document& other = included(*part);
    return sources_[&body] = {&other, &other.layers, part->name};
  }

  // A flat model takes no more memory than its file does, so only templates are limited.
  void charge(std::uint64_t bytes) {
    if (scopes_.size() == 1) return;
    inlined_bytes_ += bytes;
    if (linked_.items.size() > kMaxInlinedLayers || inlined_bytes_ > kMaxInlinedBytes) {
      fail(Failure::OverLimit, "{}: its templates expand to more than {} layers or {} bytes", context_.main.name,
           kMaxInlinedLayers, kMaxInlinedBytes);
    }
  }

  void name(std::string key, std::size_t item, const Document& document) {
    charge(key.size());
    if (const auto [known, is_new] = names_.emplace(std::move(key), item); !is_new) {
      refuse(document, *linked_.items[item].layer, "is named '{}' after inlining, as another layer is", known->first);
    }
  }

  // A port is known only inside its own body. No name that can be written has a comma.
  static std::string port_key(const Scope& scope, std::string_view port) {
    return fmt::format("{},{}", scope.prefix, port);
  }

  void enter(const Source& source) {
    if (!source.document->fault.empty()) throw Error(Failure::Damaged, source.document->fault);
    const auto again = std::find(stack_.begin(), stack_.end(), source.key);
    if (again != stack_.end()) {
      fail(Failure::Damaged, "the templates include each other in a cycle: {} -> {}",
           fmt::join(again, stack_.end(), " -> "), source.key);
    }
    if (stack_.size() > kMaxLevels) {
      fail(Failure::OverLimit, "{}: templates nest more than {} deep", source.key, kMaxLevels);
    }
    stack_.push_back(source.key);
  }

  // `instance` points to the index of the item being expanded, if there is one.
  void expand(const Source& source, std::string prefix, const std::size_t* instance) {
    enter(source);
    std::vector<Item>& items = linked_.items;
    const std::size_t scope = scopes_.size();
    scopes_.push_back({source.document, std::move(prefix), items.size()});
    for (const Layer& layer : *source.layers) {
      const std::size_t index = items.size();
      const bool is_port = instance && (layer.type == "input" || layer.type == "output");
      const bool is_instance = layer.type == "template";
      items.push_back({scopes_[scope].prefix + layer.name, &layer, instance ? items[*instance].top : index,
                       is_port || is_instance});
      charge(layer.text + layer.inputs.size() * (scopes_[scope].prefix.size() + sizeof(std::string)));
      name(is_port ? port_key(scopes_[scope], layer.name) : items[index].name, index, *source.document);
      if (is_port)
        (layer.type == "input" ? items[*instance].input_ports : items[*instance].output_ports).push_back(index);
      if (is_instance) {
        expand_instance(index, scope);
      } else {
        references_.push_back({index, layer.inputs, scope, &layer});
      }
    }
    scopes_[scope].end = items.size();
    stack_.pop_back();
  }

  void expand_instance(std::size_t index, std::size_t scope) {
    const Document& document = *scopes_[scope].document;
    const Layer& layer = *linked_.items[index].layer;
    expand(source_of(document, layer), linked_.items[index].name + "_", &index);
    Item& instance = linked_.items[index];
    if (instance.output_ports.empty()) refuse(document, layer, "uses a template that has no output");
    if (instance.input_ports.size() != layer.inputs.size()) {
      refuse(document, layer, "has {} inputs, but its template has {}", layer.inputs.size(),
             instance.input_ports.size());
    }
    instance.inputs = {instance.output_ports.front()};
    for (std::size_t i = 0; i < layer.inputs.size(); ++i) {
      references_.push_back({instance.input_ports[i], std::span(layer.inputs).subspan(i, 1), scope, &layer});
    }
    for (const std::size_t port : instance.output_ports) {
      name(instance.name + ":" + linked_.items[port].layer->name, port, document);
    }
    // Inner instances have set theirs already, so the outer one wins.
    for (const Override& set : layer.overrides) {
      charge(instance.name.size());
      const auto target = names_.find(instance.name + "_" + set.target);
      if (target == names_.end() || target->second <= index || linked_.items[target->second].vanishes) {
        refuse(document, layer, "sets a parameter of '{}', which is no layer of its template", set.target);
      }
      linked_.items[target->second].overrides[set.parameter] = set.value;
    }
  }

  void resolve(const References& references) {
    const Scope& scope = scopes_[references.scope];
    for (const std::string& reference : references.names) {
      auto found = references.scope == 0 ? names_.end() : names_.find(port_key(scope, reference));
      if (found == names_.end()) found = names_.find(scope.prefix + reference);
      if (found == names_.end() || found->second < scope.first || found->second >= scope.end) {
        refuse(*scope.document, *references.reader, "reads '{}', which is not declared", reference);
      }
      linked_.items[references.item].inputs.push_back(found->second);
    }
  }

  void find_sources(const Document& main) {
    std::vector<Item>& items = linked_.items;
    Edges edges;
    for (const Item& item : items) edges.push_back(item.inputs);
    const PostOrder walk = post_order(edges);
    if (!walk.cycle.empty()) {
      fail(Failure::Damaged, "{} has a cycle of layers: {}", main.part->name,
           cycle_text(walk.cycle, [&](std::size_t item) -> std::string_view { return items[item].name; }));
    }
    for (const std::size_t index : walk.order) {
      items[index].source = items[index].vanishes ? items[items[index].inputs[0]].source : index;
      if (items[index].vanishes) charge(items[items[index].source].name.size());  // As a synonym's meaning.
    }
  }

  const DecodeContext& context_;
  Linked linked_;
  std::map<const Template*, Source> sources_;
  std::vector<std::string_view> stack_;
  std::vector<Scope> scopes_;
  std::vector<References> references_;
  std::unordered_map<std::string, std::size_t> names_;  // Layers, synonyms and ports.
  std::uint64_t inlined_bytes_ = 0;
};

}  // namespace

Linked link(const Document& main, const DecodeContext& context) { return Linker(context).link(main); }

}  // namespace weighbridge::nvneural
