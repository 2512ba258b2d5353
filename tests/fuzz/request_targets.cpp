#include <cmath>

#include "api/catalogue/catalogue.h"
#include "decoders/json.h"
#include "decoders/read_model.h"
#include "server/upload/multipart.h"
#include "tests/fuzz/targets.h"
#include "tests/support/decoding.h"

namespace weighbridge::fuzz {
namespace {

constexpr const char* kNetwork = R"(<NetworkModel name="net" version="2">
  <Layer name="in" type="input"><Parameters dims="8x8x3"/></Layer>
  <Layer name="a" type="convolution" input="in"><Parameters features="4" kernel="3x3"/><Activation type="relu"/></Layer>
  <Layer name="b" type="convolution" input="a"><Parameters features="8" padding="same"/></Layer>
  <Layer name="pool" type="pooling" input="b"><Parameters operation="max" size="2x2"/></Layer>
  <Layer name="wide" type="upsample" input="pool"><Parameters factor="2x2"/></Layer>
  <Layer name="both" type="concatenation" input="wide,a,in"><Parameters axis="1"/></Layer>
  <Layer name="out" type="output" input="both"/>
</NetworkModel>)";

// A graph for the rules, and weights of rank 4 and 1 that hold zeros, an outlier and a NaN.
std::shared_ptr<const OpenModel> subject() {
  static const Model prototype = [] {
    std::vector<float> values(2 * 3 * 2 * 32);
    for (std::size_t at = 64; at < values.size(); ++at) values[at] = std::sin(static_cast<float>(at));
    values[100] = 3e38F;
    values.back() = NAN;
    Model model = read_model(testing::parts_of({{"net", kNetwork}}), {});
    const Bytes bytes = model.keep(testing::bytes_of(values));
    model.tensors.push_back(stored_tensor("a.weight", element_type("float32"), {2, 3, 2, 32}, bytes));
    model.tensors.push_back(stored_tensor("a.bias", element_type("float16"), {5}, bytes.from(300, "the bias")));
    finish_model(model);
    return model;
  }();
  return std::make_shared<OpenModel>(prototype, OpenModel::Identity{.name = "net"});
}

bool ask_about_subject(std::string_view command, const Value::Map& parameters, std::string_view input) {
  ask(command, subject(), parameters, input.size() % 2 == 0);
  return true;
}

bool check_with_policy(std::string_view input) {
  const Value policy = parse_json(input, "the policy");
  return policy.map() != nullptr && ask_about_subject("check", *policy.map(), input);
}

bool convert_catalogue(std::string_view input) {
  const Catalogue catalogue = catalogue_from_tosa_xml(input);
  return !catalogue_json(catalogue).empty() && !catalogue_text(catalogue, input.size() % 200).empty();
}

// All that the parser says of `body`, when that arrives in runs of `run_bytes`.
std::string transcript_of(std::string_view body, const std::string& boundary, std::size_t run_bytes) {
  struct Transcript final : MultipartParser::Sink {
    void begin_part(const std::string& name, const std::optional<std::string>& filename) override {
      part = name + '|' + filename.value_or("?") + '|';
    }
    void content(std::string_view bytes) override { part += bytes; }
    void end_part() override { text += part + '\n'; }
    std::string part;
    std::string text;
  } transcript;
  try {
    MultipartParser parser(boundary, transcript);
    for (std::size_t at = 0; at < body.size(); at += run_bytes) {
      const std::string_view run = body.substr(at, run_bytes);
      const std::vector<char> exact(run.begin(), run.end());
      parser.push({exact.data(), exact.size()});
    }
    parser.finish();
    return transcript.text;
  } catch (const Error&) {
    return transcript.text + "refused";
  }
}

// The first line is the Content-Type.
bool read_multipart(std::string_view input) {
  const std::string_view content_type = input.substr(0, input.find('\n'));
  const auto boundary = multipart_boundary(content_type);
  if (!boundary || content_type.size() == input.size()) return false;
  const std::string_view body = input.substr(content_type.size() + 1);
  require(transcript_of(body, *boundary, body.size()) == transcript_of(body, *boundary, 1 + body.size() % 41),
          "a body reads the same however it is split");
  return true;
}

}  // namespace

std::vector<Target> request_targets() {
  using Input = std::string_view;
  return {
      {"multipart", read_multipart},
      {"slice",
       [](Input input) {
         return ask_about_subject("values", {{"index", "0"}, {"slice", input}}, input);
       }},
      {"scheme",
       [](Input input) {
         return ask_about_subject("quantize", {{"schemes", input}}, input);
       }},
      {"rules",
       [](Input input) {
         return ask_about_subject("graph", {{"fuse", input}, {"tree", true}}, input);
       }},
      {"policy", check_with_policy},
      {"catalogue", convert_catalogue},
  };
}

}  // namespace weighbridge::fuzz
