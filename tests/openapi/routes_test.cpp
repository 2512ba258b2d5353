// The reference that the binary serves must name every route and parameter that it has, and no others.

#include "server/service/routes.h"

#include <set>
#include <string>

#include <gtest/gtest.h>

#include "decoders/json.h"
#include "decoders/read_model.h"
#include "decoders/strings.h"
#include "server/http/message.h"
#include "server/web/assets.h"

namespace weighbridge {
namespace {

using Names = std::set<std::string>;

const Value& document() {
  static const Value parsed = parse_json(find_web_asset("/openapi.json").value().bytes, "the reference");
  return parsed;
}

const Value& resolved(const Value& value) {
  const std::string* reference = value["$ref"].text();
  if (reference == nullptr) return value;
  const Value* target = &document();
  for (std::string_view rest = std::string_view(*reference).substr(2); !rest.empty();) {
    target = &(*target)[take_until(rest, '/')];
  }
  return *target;
}

const Value::List& items_of(const Value& value) {
  static const Value::List none;
  return value.list() != nullptr ? *value.list() : none;
}

void add_properties(const Value& schema, Names& names) {
  if (const Value::Map* properties = schema["properties"].map()) {
    for (const auto& property : *properties) names.insert(property.first);
  }
  for (const Value& part : items_of(schema["allOf"])) add_properties(resolved(part), names);
}

Names documented_parameters(const Route& route, std::string_view method, std::string_view place) {
  const Value& path = document()["paths"][route.path];
  Names names;
  for (const Value* holder : {&path, &path[lower_case(method)]}) {
    for (const Value& parameter : items_of((*holder)["parameters"])) {
      if (to_text(resolved(parameter)["in"]) == place) names.insert(to_text(resolved(parameter)["name"]));
    }
  }
  return names;
}

Names declared_parameters(const Operation& operation, bool has_json_body) {
  Names names;
  for (const Parameter& parameter : operation.parameters) {
    if (parameter.kind == Parameter::Kind::JsonFile) continue;
    if (parameter.kind != Parameter::Kind::Json || has_json_body) names.emplace(parameter.name);
  }
  return names;
}

// An upload takes what its operation takes, with a name and the read choices.
Names upload_parameters(std::string_view command) {
  Names names = {"name"};
  for (const Choice& choice : read_choices()) names.emplace(choice.name);
  for (const Operation& operation : operations()) {
    if (operation.command == command) names.merge(declared_parameters(operation, false));
  }
  return names;
}

Names query_of_own_route(const Route& route, std::string_view method) {
  if (route.path.starts_with("/v1/check")) return upload_parameters("check");
  const bool stores = route.path.starts_with("/v1/upload") || (route.path == "/v1/models" && method == "POST");
  return stores ? upload_parameters("stats") : Names();
}

template <class Check>
void for_each_method(Check check) {
  for (const Route& route : routes()) {
    for (const std::string_view method : route.methods) {
      SCOPED_TRACE(std::string(method) + " " + std::string(route.path));
      check(route, method);
    }
  }
}

TEST(OpenApi, HasExactlyTheServersRoutes) {
  Names served;
  for_each_method([&](const Route& route, std::string_view method) {
    served.insert(lower_case(method) + " " + std::string(route.path));
  });
  Names documented;
  for (const auto& [path, item] : *document()["paths"].map()) {
    for (const auto& [method, operation] : *item.map()) {
      if (method != "parameters") documented.insert(method + " " + path);
    }
  }
  EXPECT_EQ(documented, served);
}

TEST(OpenApi, NamesEachPlaceholder) {
  for_each_method([](const Route& route, std::string_view method) {
    Names placeholders;
    for (std::string_view rest = route.path; take_until(rest, '{'), !rest.empty();) {
      placeholders.emplace(take_until(rest, '}'));
    }
    EXPECT_EQ(documented_parameters(route, method, "path"), placeholders);
  });
}

TEST(OpenApi, HasExactlyTheParametersOfEachRoute) {
  for_each_method([](const Route& route, std::string_view method) {
    Names documented = documented_parameters(route, method, "query");
    if (route.operation == nullptr) {
      EXPECT_EQ(documented, query_of_own_route(route, method));
      return;
    }
    const bool has_json_body = method == "POST" && route.operation->body == Operation::Body::Json;
    const Value& body = document()["paths"][route.path]["post"]["requestBody"];
    if (has_json_body) add_properties(resolved(body["content"]["application/json"]["schema"]), documented);
    EXPECT_EQ(documented, declared_parameters(*route.operation, has_json_body));
  });
}

TEST(OpenApi, SaysWhichRoutesNeedNoToken) {
  for_each_method([](const Route& route, std::string_view method) {
    const Value& security = document()["paths"][route.path][lower_case(method)]["security"];
    EXPECT_EQ(security == Value(Value::List()), route.permission == Permission::Public);
  });
}

}  // namespace
}  // namespace weighbridge
