#include "api/graph/graph_answer.h"

namespace weighbridge {

std::string no_graph_note(const Model& model) {
  return fmt::format(
      "Weighbridge reads only tensors from {} files, and no graph. The report lists them; graphs come from ONNX, "
      "TFLite, Circle, TOSA, xmodel and NvNeural models.",
      model.format);
}

std::string type_text(const GraphValue& value) {
  if (!value.shape) return value.dtype;
  std::string sizes;
  for (const std::int64_t size : *value.shape) {
    sizes += fmt::format("{}{}", sizes.empty() ? "" : ", ", size < 0 ? "?" : std::to_string(size));
  }
  return fmt::format("{}[{}]", value.dtype, sizes);
}

std::string operator_text(const Node& node) {
  return node.activation.empty() ? node.type : fmt::format("{} + {}", node.type, node.activation);
}

std::string error_text(const RuleResult& result) {
  const auto [line, column] = result.line_and_column();
  return fmt::format("line {}, column {}: {}", line, column, result.rule.error->message);
}

}  // namespace weighbridge
