#include "api/quantize/handlers.h"

namespace weighbridge {

std::vector<Operation> quantize_operations() {
  using Kind = Parameter::Kind;
  const Parameter schemes{"schemes", Kind::List,
                          "A scheme, such as int8, int4:group=32 or q4_0; by default the usual ones", "scheme"};
  const Parameter match{"match", Kind::Text, "Only weights whose name matches this glob"};
  const Parameter top{"top", Kind::Text, "How many of the worst tensors the table shows (10)"};
  return {
      {.methods = {"POST"},
       .path = "/v1/models/{id}/quantize",
       .command = "quantize",
       .summary = "Measure what quantization schemes would cost",
       .parameters = {schemes, match, top},
       .body = Operation::Body::Json,
       .run = run_quantize},
      {.methods = {"POST"},
       .path = "/v1/models/{id}/plan",
       .command = "plan",
       .summary = "Choose a scheme for each weight, for a size or an error",
       .parameters = {{"max_bytes", Kind::Text, "Budget: the most bytes that the weights may take", "bytes"},
                      {"bits_per_value", Kind::Text, "Budget: the most bits a value, on average", "bits"},
                      {"min_sqnr_db", Kind::Text, "Budget: the least SQNR, in dB", "sqnr"},
                      {"objective", Kind::Text, "model (the SQNR of all weights) or tensors (each tensor's own)"},
                      schemes,
                      match,
                      top},
       .body = Operation::Body::Json,
       .run = run_plan},
  };
}

}  // namespace weighbridge
