#include <fmt/core.h>

#include "api/catalogue/catalogue.h"
#include "api/json_writer.h"
#include "api/text.h"

namespace weighbridge {
namespace {

using Kind = TextTable::Column::Kind;

void write_known(JsonWriter& json, std::string_view name, const std::string& text) {
  if (!text.empty()) json.field(name, text);
}

void write_arguments(JsonWriter& json, std::string_view kind, const std::vector<Argument>& arguments) {
  json.key(kind).begin_array();
  for (const Argument& argument : arguments) {
    json.begin_object().field("name", argument.name);
    if (argument.variadic) json.field("variadic", true);
    write_known(json, "type", argument.type);
    write_known(json, "element_type", argument.element_type);
    write_known(json, "shape", argument.shape);
    write_known(json, "rank", argument.rank);
    write_known(json, "description", argument.description);
    if (!argument.default_value.is_null()) json.field("default", argument.default_value);
    if (!argument.choices.empty()) json.field("choices", argument.choices);
    json.end_object();
  }
  json.end_array();
}

void write_operator(JsonWriter& json, const OperatorFacts& facts) {
  json.begin_object().field("name", facts.name);
  if (facts.code) json.field("code", *facts.code);
  json.field("category", facts.category == Category::None ? Value() : Value(category_name(facts.category)));
  write_known(json, "group", facts.group);
  write_arguments(json, "inputs", facts.inputs);
  write_arguments(json, "outputs", facts.outputs);
  write_arguments(json, "attributes", facts.attributes);
  json.key("supported_types").begin_array();
  for (const TypeSupport& row : facts.supports) {
    json.begin_object().field("profiles", split_at(row.profiles, '|')).key("types").begin_object();
    for (std::size_t i = 0; i < row.types.size(); ++i) json.field(facts.type_variables[i], row.types[i]);
    json.end_object().end_object();
  }
  json.end_array().end_object();
}

std::string shown_name(const Argument& argument) { return argument.name + (argument.variadic ? "..." : ""); }

std::string names_of(const std::vector<Argument>& arguments) {
  std::string names;
  for (const Argument& argument : arguments) names += (names.empty() ? "" : ", ") + shown_name(argument);
  return names;
}

std::string operator_list(const Catalogue& catalogue, std::size_t width) {
  TextTable table(
      {{"operator", Kind::Text}, {"category", Kind::Text, 1}, {"inputs", Kind::Name}, {"attributes", Kind::Name, 2}});
  for (const OperatorFacts& facts : catalogue.operators) {
    table.add_row(
        {facts.name, std::string(category_name(facts.category)), names_of(facts.inputs), names_of(facts.attributes)});
  }
  return table.render(width);
}

std::string argument_table(const OperatorFacts& facts, std::size_t width) {
  TextTable table(
      {{"kind", Kind::Text}, {"name", Kind::Text}, {"type", Kind::Name}, {"shape or default", Kind::Name, 1}});
  std::string descriptions;
  for (const auto& [kind, arguments] :
       {std::pair("input", &facts.inputs), {"attribute", &facts.attributes}, {"output", &facts.outputs}}) {
    for (const Argument& argument : *arguments) {
      table.add_row({kind, shown_name(argument), argument.element_type.empty() ? argument.type : argument.element_type,
                     argument.default_value.is_null() ? argument.shape : to_text(argument.default_value)});
      if (!argument.description.empty()) descriptions += printable(argument.name + ": " + argument.description) + "\n";
    }
  }
  return table.render(width) + (descriptions.empty() ? "" : "\n") + descriptions;
}

std::string support_table(const OperatorFacts& facts, std::size_t width) {
  if (facts.supports.empty()) return "";
  std::vector<TextTable::Column> columns{{"profiles", Kind::Text}};
  for (const std::string& variable : facts.type_variables) columns.push_back({printable(variable), Kind::Text});
  TextTable table(std::move(columns));
  for (const TypeSupport& row : facts.supports) {
    std::vector<std::string> cells{row.profiles};
    cells.insert(cells.end(), row.types.begin(), row.types.end());
    table.add_row(std::move(cells));
  }
  return "\n" + table.render(width);
}

}  // namespace

std::string catalogue_json(const Catalogue& catalogue) {
  JsonWriter json;
  json.begin_object().field("format", catalogue.format).field("version", catalogue.version);
  json.key("profiles").begin_array();
  for (const Catalogue::Profile& profile : catalogue.profiles) {
    json.begin_object().field("name", profile.name);
    write_known(json, "description", profile.description);
    json.end_object();
  }
  json.end_array().key("operators").begin_array();
  for (const OperatorFacts& facts : catalogue.operators) write_operator(json, facts);
  return json.end_array().end_object().take();
}

std::string catalogue_text(const Catalogue& catalogue, std::size_t width) {
  const std::string title = printable(catalogue.format + " " + catalogue.version);
  if (catalogue.operators.size() != 1) {
    return fmt::format("{}: {} operators\n\n{}", title, catalogue.operators.size(), operator_list(catalogue, width));
  }
  const OperatorFacts& facts = catalogue.operators.front();
  return fmt::format("{}: {}\n\n{}{}", title, printable(facts.name), argument_table(facts, width),
                     support_table(facts, width));
}

}  // namespace weighbridge
