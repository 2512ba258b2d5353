#include <algorithm>
#include <cctype>

#include "api/catalogue/catalogue.h"
#include "api/operation.h"
#include "decoders/error.h"

namespace weighbridge {
namespace {

constexpr Parameter kName{"name", Parameter::Kind::Text, "only this operator, in any letter case"};

void keep_only(Catalogue& catalogue, const std::string& name) {
  const auto same_letter = [](unsigned char a, unsigned char b) { return std::toupper(a) == std::toupper(b); };
  std::erase_if(catalogue.operators, [&](const OperatorFacts& facts) {
    return !std::equal(name.begin(), name.end(), facts.name.begin(), facts.name.end(), same_letter);
  });
  if (catalogue.operators.empty()) {
    fail(Failure::NotFound, "{} {} has no operator '{}'; leave the name out to list them all", catalogue.format,
         catalogue.version, name);
  }
}

Response respond(Catalogue catalogue, const Request& request) {
  if (const std::optional<std::string> name = request.parameters.text("name")) keep_only(catalogue, *name);
  return request.wants_text ? text_response(catalogue_text(catalogue, request.width))
                            : json_response(catalogue_json(catalogue));
}

Response list_operators(const Request& request) {
  const Parameters& parameters = request.parameters;
  return respond(builtin_catalogue(parameters.text("format").value_or(""), parameters.text("version")), request);
}

Response convert_specification(const Request& request) {
  return respond(catalogue_from_tosa_xml(request.body.text()), request);
}

}  // namespace

std::vector<Operation> catalogue_operations() {
  return {
      {.methods = {"GET"},
       .path = "/v1/operators/{format}",
       .command = "operators",
       .summary = "List the operators of tosa, tflite or circle, with their ports, attributes and types",
       .parameters = {{"version", Parameter::Kind::Text, "of the format: for tosa, 1.0 (the default) or 0.80"}, kName},
       .run = list_operators},
      {.command = "tosa-catalogue",
       .summary = "Turn your copy of the TOSA specification's tosa.xml into the catalogue, with its descriptions",
       .parameters = {kName},
       .body = Operation::Body::Raw,
       .run = convert_specification},
  };
}

}  // namespace weighbridge
