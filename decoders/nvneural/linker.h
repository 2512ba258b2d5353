#pragma once

#include <map>
#include <string>
#include <vector>

#include "decoders/nvneural/document.h"

namespace weighbridge::nvneural {

// A layer of the main model, or a copy of one from a template.
struct Item {
  std::string name;  // With the names of the instances around it in front.
  const Layer* layer;
  std::size_t top;  // The item of the main model that it is, or lies within.
  // Ports and instances vanish. Each stands for its one input: an instance for its first output port.
  bool vanishes = false;
  std::vector<std::size_t> inputs;
  std::size_t source = 0;  // The item that it stands for in the end, or else itself.
  std::map<std::string_view, std::string_view> overrides;
  std::vector<std::size_t> input_ports;  // Of an instance, in name order.
  std::vector<std::size_t> output_ports;
};

struct Linked {
  std::map<std::string_view, Document> included;  // By the name of the part.
  std::vector<Item> items;                        // Those of one body in name order, an instance's own right after it.
};

// Expands every instance and resolves every input. Throws on any fault, with the file and the layer.
Linked link(const Document& main, const DecodeContext& context);

}  // namespace weighbridge::nvneural
