#include <algorithm>
#include <array>
#include <set>

#include "api/catalogue/catalogue.h"
#include "decoders/error.h"
#include "decoders/tflite/dialect.h"
#include "decoders/tosa/edition.h"

namespace weighbridge {
namespace {

using Operators = std::vector<OperatorFacts>;

// The options are in the schema, not in the operator table.
Operators with_options(tflite::Dialect dialect) {
  Operators operators = tflite::operators(dialect).all();
  for (OperatorFacts& facts : operators) {
    if (!facts.options.empty()) facts.attributes = tflite::schema().describe(facts.options);
    for (Argument& option : facts.attributes) option.name = std::string(tflite::option_name(dialect, option.name));
    if (facts.outputs.empty()) facts.outputs.push_back({.name = "output", .variadic = true});
  }
  return operators;
}

struct Source {
  std::string_view format;
  std::string_view version;
  Operators (*operators)();
};

// The newest version of a format comes first.
constexpr std::array kSources{
    Source{"tosa", "1.0", [] { return tosa::operators_1_0().all(); }},
    Source{"tosa", "0.80", [] { return tosa::operators_0_80().all(); }},
    Source{"tflite", "3", [] { return with_options(tflite::Dialect::Tflite); }},
    Source{"circle", "0", [] { return with_options(tflite::Dialect::Circle); }},
};

std::vector<Catalogue::Profile> profiles_named_in(const Operators& operators) {
  std::set<std::string> names;
  for (const OperatorFacts& facts : operators) {
    for (const TypeSupport& row : facts.supports) {
      for (const std::string& alternative : split_at(row.profiles, '|')) {
        for (std::string& name : split_at(alternative, '+')) names.insert(std::move(name));
      }
    }
  }
  std::vector<Catalogue::Profile> profiles;
  for (const std::string& name : names) profiles.push_back({name});
  return profiles;
}

// A report's version, such as 0.80.1, selects its catalogue too.
bool selects(std::string_view asked, std::string_view version) {
  return asked == version || asked.starts_with(std::string(version) + ".");
}

}  // namespace

Catalogue builtin_catalogue(std::string_view format, const std::optional<std::string>& version) {
  std::string versions;
  for (const Source& source : kSources) {
    if (source.format != format) continue;
    if (!version || selects(*version, source.version)) {
      Operators operators = source.operators();
      return {std::string(format), std::string(source.version), profiles_named_in(operators), std::move(operators)};
    }
    versions += fmt::format("{}{}", versions.empty() ? "" : " or ", source.version);
  }
  if (versions.empty()) {
    fail(Failure::NotFound, "there is no operator catalogue for '{}'; choose tosa, tflite or circle", format);
  }
  fail(Failure::BadRequest, "there is no {} catalogue of version '{}'; choose {}", format, *version, versions);
}

}  // namespace weighbridge
