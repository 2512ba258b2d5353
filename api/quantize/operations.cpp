#include "api/quantize/handlers.h"

namespace weighbridge {

std::vector<Operation> quantize_operations() {
  using Kind = Parameter::Kind;
  const Parameter schemes{"schemes", Kind::List,
                          "A scheme, such as int8, int4:group=32 or q4_0; by default the usual ones", "scheme"};
  const Parameter match{"match", Kind::Text, "Only weights whose name matches this glob"};
  const Parameter top{"top", Kind::Text, "How many of the worst tensors the table shows (10)"};
  const Parameter version{"version", Kind::Text, "For format=tosa: 1.0 or 0.80", "tosa-version"};
  const auto of_buffer = [&](std::vector<Parameter> own) {
    own.insert(own.begin(),
               {{"dtype", Kind::Text, "The element type, such as int4, xint8, bfloat16 or q4_0"},
                {"scale", Kind::Text, "value = (code - zero_point) * scale"},
                {"zero_point", Kind::Text, "The code of the value 0"},
                {"fix_point", Kind::Text, "value = code * 2^-fix_point"},
                {"opposite_sign", Kind::Flag, "Take the same bytes as int8 for uint8, uint16 for int16, and so on"}});
    own.insert(own.end(), {version, {"name", Kind::Text, "For format=tosa: the constant's name"}});
    return own;
  };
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
       .parameters = {{"max_bytes", Kind::Size, "Budget: the most bytes that the weights may take", "bytes"},
                      {"bits_per_value", Kind::Text, "Budget: the most bits a value, on average", "bits"},
                      {"min_sqnr_db", Kind::Text, "Budget: the least SQNR, in dB", "sqnr"},
                      {"objective", Kind::Text, "model (the SQNR of all weights) or tensors (each tensor's own)"},
                      schemes,
                      match,
                      top},
       .body = Operation::Body::Json,
       .run = run_plan},
      {.methods = {"GET"},
       .path = "/v1/models/{id}/tensors/{index}/packed",
       .command = "packed",
       .summary = "Quantize a tensor, and give its codes, scales and zero points",
       .parameters = {{"scheme", Kind::Text, "A scheme, such as int4:group=32"},
                      {"format", Kind::Text, "safetensors or tosa"},
                      version},
       .run = run_packed},
      {.methods = {"POST"},
       .path = "/v1/pack",
       .command = "pack",
       .summary = "Turn a JSON array or a .npy file into packed bytes",
       .parameters =
           of_buffer({{"shape", Kind::Text, "Such as 2,3; a single value is repeated to fill it"},
                      {"round", Kind::Text, "With a scale or fix point, where ties go: py3, dpu or std"},
                      {"saturate", Kind::Flag, "Clamp what is beyond an integer type, instead of refusing it"},
                      {"format", Kind::Text, "bytes or tosa"}}),
       .body = Operation::Body::Raw,
       .run = run_pack},
      {.methods = {"POST"},
       .path = "/v1/unpack",
       .command = "unpack",
       .summary = "Read the values in packed bytes",
       .parameters = of_buffer({{"count", Kind::Text, "How many values to read; by default all"},
                                {"shape", Kind::Text, "Such as 2,3, in place of count"},
                                {"format", Kind::Text, "json, npy, csv or tosa"}}),
       .body = Operation::Body::Raw,
       .run = run_unpack},
  };
}

}  // namespace weighbridge
