#include "decoders/tosa/window_check.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

namespace weighbridge::tosa {
namespace {

using Numbers = std::vector<std::int64_t>;

struct WindowedOperator {
  std::string_view type;
  std::size_t axes;                             // They follow the batch axis of the input.
  std::optional<std::size_t> kernel_in_weight;  // Where the kernel's sizes start in the weight's shape.
};

constexpr std::array kWindowed{WindowedOperator{"CONV2D", 2, 1}, WindowedOperator{"CONV3D", 3, 1},
                               WindowedOperator{"DEPTHWISE_CONV2D", 2, 0}, WindowedOperator{"AVG_POOL2D", 2},
                               WindowedOperator{"MAX_POOL2D", 2}};

struct Window {
  Numbers input;
  Numbers kernel;
  Numbers stride;
  Numbers dilation;
  Numbers pad;  // Before and after, for each axis.
};

Numbers attribute(const Node& node, std::string_view name) {
  Numbers numbers;
  if (const Value::List* list = member(node.attributes, name).list()) {
    for (const Value& item : *list) numbers.push_back(item.integer().value_or(0));
  }
  return numbers;
}

// Empty unless the operand is there and has this rank.
Numbers input_shape(const Graph& graph, const Node& node, std::size_t port, std::size_t rank) {
  if (port >= node.inputs.size() || node.inputs[port].values.empty()) return {};
  const auto& shape = graph.values[node.inputs[port].values.front()].shape;
  return shape && shape->size() == rank ? *shape : Numbers();
}

bool has(const Numbers& numbers, std::size_t count, std::int64_t least) {
  return numbers.size() == count &&
         std::all_of(numbers.begin(), numbers.end(), [&](std::int64_t n) { return n >= least; });
}

Window window_of(const Graph& graph, const Node& node, const WindowedOperator& kind) {
  Window window{input_shape(graph, node, 0, kind.axes + 2), attribute(node, "kernel"), attribute(node, "stride"),
                Numbers(kind.axes, 1), attribute(node, "pad")};
  if (!kind.kernel_in_weight) return window;
  window.dilation = attribute(node, "dilation");
  if (const Numbers weight = input_shape(graph, node, 1, kind.axes + 2); !weight.empty()) {
    const std::int64_t* first = &weight[*kind.kernel_in_weight];
    window.kernel.assign(first, first + kind.axes);
  }
  return window;
}

void report_unused(const Window& window, Node& node) {
  Numbers size = window.input;
  Numbers pad = window.pad;
  for (std::size_t axis = 0; axis < window.stride.size(); ++axis) {
    std::int64_t& after = pad[2 * axis + 1];
    const std::int64_t reach = (window.kernel[axis] - 1) * window.dilation[axis] + 1;
    const std::int64_t travel = size[axis + 1] + pad[2 * axis] + after - reach;
    if (size[axis + 1] <= 0 || travel < 0) continue;  // Not fixed, or wrong in a way that no slice mends.
    const std::int64_t over = travel % window.stride[axis];
    size[axis + 1] = std::max<std::int64_t>(size[axis + 1] - std::max<std::int64_t>(over - after, 0), 0);
    after = std::max<std::int64_t>(after - over, 0);
  }
  const bool sliced = size != window.input;
  const bool repadded = pad != window.pad;
  if (!sliced && !repadded) return;

  Value::Map fix;
  std::string advice;
  if (sliced) {
    const Value start = Value::List(size.size(), 0);
    fix.emplace_back("slice", Value::Map{{"start", start}, {"size", Value::list_of(size)}});
    advice = fmt::format("SLICE the input with start {} and size {}", to_text(start), to_text(Value::list_of(size)));
  }
  if (repadded) {
    fix.emplace_back("pad", Value::list_of(pad));
    advice += fmt::format("{}set pad to {}", sliced ? ", and " : "", to_text(Value::list_of(pad)));
  }
  node.problems.push_back(fmt::format("stride {} leaves the end of the {} {} unused, which TOSA forbids; {}",
                                      to_text(Value::list_of(window.stride)), sliced ? "input" : "padding around",
                                      to_text(Value::list_of(window.input)), advice));
  node.details.emplace_back("fix", std::move(fix));
}

}  // namespace

void check_window(const Graph& graph, Node& node) {
  const auto* kind =
      std::find_if(kWindowed.begin(), kWindowed.end(), [&](const auto& row) { return row.type == node.type; });
  if (kind == kWindowed.end() || node.attributes.empty()) return;
  const Window window = window_of(graph, node, *kind);
  if (!has(window.stride, kind->axes, 1) || !has(window.dilation, kind->axes, 1) ||
      !has(window.pad, 2 * kind->axes, 0)) {
    node.problems.push_back(fmt::format(
        "it needs a positive stride and dilation, and two paddings that are not negative, for each of {} axes",
        kind->axes));
  } else if (!window.input.empty() && has(window.kernel, kind->axes, 1)) {
    report_unused(window, node);
  }
}

}  // namespace weighbridge::tosa
