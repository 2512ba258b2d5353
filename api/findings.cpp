#include "api/findings.h"

#include <set>
#include <sstream>

#include <fmt/format.h>
#include <pugixml.hpp>

#include "api/text.h"

namespace weighbridge {
namespace {

std::string place_of(const Finding& finding) {
  return finding.tensor + (finding.position && !finding.position->empty() ? " at " + to_text(*finding.position) : "");
}

// XML 1.0 has no way to write control characters, U+FFFE or U+FFFF.
std::string xml_text(std::string_view text) {
  std::string safe = printable(text);
  for (const std::string_view forbidden : {"\xEF\xBF\xBE", "\xEF\xBF\xBF"}) {
    for (std::size_t at = safe.find(forbidden); at != safe.npos; at = safe.find(forbidden, at)) safe[at + 2] = '\xBD';
  }
  return safe;
}

// A test case for each finding, and one for the verdict, so that a clean model still shows a passed test.
std::string junit_xml(const Verdict& verdict) {
  pugi::xml_document document;
  pugi::xml_node suite = document.append_child("testsuites").append_child("testsuite");
  std::size_t failures = 0;
  const auto add_case = [&](std::string_view name, std::string_view type, std::string_view message, bool fails) {
    pugi::xml_node test = suite.append_child("testcase");
    test.append_attribute("classname") = xml_text(verdict.subject).c_str();
    test.append_attribute("name") = xml_text(name).c_str();
    pugi::xml_node detail = test.append_child(fails ? "failure" : "system-out");
    if (fails) {
      detail.append_attribute("type") = xml_text(type).c_str();
      detail.append_attribute("message") = xml_text(message).c_str();
    }
    detail.text() = xml_text(fmt::format("{}: {}", type, message)).c_str();
    failures += fails ? 1 : 0;
  };
  add_case(verdict.command, "verdict", verdict.passed ? "passed" : "failed", !verdict.passed);
  for (const Finding& finding : verdict.findings) {
    add_case(finding.tensor.empty() ? finding.rule : fmt::format("{}: {}", finding.rule, place_of(finding)),
             severity_name(finding.severity), finding.message, finding.severity <= verdict.fails_on);
  }
  suite.append_attribute("name") = fmt::format("weighbridge {}", verdict.command).c_str();
  suite.append_attribute("tests") = verdict.findings.size() + 1;
  suite.append_attribute("failures") = failures;
  suite.append_attribute("errors") = 0;
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

std::string uri_of(std::string_view name) {
  std::string uri;
  for (const unsigned char byte : name) {
    const bool is_plain = byte < 0x80 && (std::isalnum(byte) != 0 ||
                                          std::string_view("-._~/").find(static_cast<char>(byte)) != name.npos);
    uri += is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

// In a SARIF message, [text](target) is a link, and braces are placeholders.
std::string sarif_text(std::string_view text) {
  std::string escaped;
  for (const char letter : printable(text)) {
    if (letter == '[' || letter == ']' || letter == '\\') escaped += '\\';
    escaped.append(letter == '{' || letter == '}' ? 2 : 1, letter);
  }
  return escaped;
}

std::string sarif_json(const Verdict& verdict) {
  using Map = Value::Map;
  Value::List rules;
  Value::List results;
  std::set<std::string_view> listed;
  for (const Finding& finding : verdict.findings) {
    if (listed.insert(finding.rule).second) rules.emplace_back(Map{{"id", finding.rule}});
    Map location = {{"physicalLocation", Map{{"artifactLocation", Map{{"uri", uri_of(verdict.subject)}}}}}};
    if (!finding.tensor.empty()) {
      location.emplace_back("logicalLocations", Value::List(1, Map{{"name", finding.tensor}, {"kind", "variable"}}));
    }
    const std::string text = finding.tensor.empty() ? finding.message : place_of(finding) + ": " + finding.message;
    results.emplace_back(Map{{"ruleId", finding.rule},
                             {"level", severity_name(finding.severity)},
                             {"message", Map{{"text", sarif_text(text)}}},
                             {"locations", Value::List(1, std::move(location))}});
  }
  const Map run = {{"tool", Map{{"driver", Map{{"name", "Weighbridge"}, {"rules", std::move(rules)}}}}},
                   {"results", std::move(results)},
                   {"properties", Map{{"passed", verdict.passed}}}};
  return to_json(Map{{"version", "2.1.0"}, {"runs", Value::List(1, run)}});
}

}  // namespace

std::vector<Parameter> verdict_parameters() {
  return {{"format", Parameter::Kind::Text, "json, text, junit or sarif"},
          {"fail", Parameter::Kind::Flag, "Over HTTP, answer 409 when the verdict is a failure"}};
}

Response verdict_response(const Request& request, const Verdict& verdict, const std::function<std::string()>& json,
                          const std::function<std::string()>& text) {
  const bool is_text = request.wants_text && !request.parameters.has("format");
  const std::string_view format =
      is_text ? "text" : request.parameters.choice("format", {"json", "text", "junit", "sarif"});
  Response response = format == "json"   ? json_response(json())
                      : format == "text" ? text_response(text())
                      : format == "junit"
                          ? Response{.content_type = "application/xml", .body = junit_xml(verdict)}
                          : Response{.content_type = "application/sarif+json", .body = sarif_json(verdict) + "\n"};
  response.failed = !verdict.passed;
  return response;
}

void write_verdict(JsonWriter& json, const Verdict& verdict) {
  json.field("passed", verdict.passed).key("findings").begin_array();
  for (const Finding& finding : verdict.findings) {
    json.begin_object().field("rule", finding.rule).field("severity", severity_name(finding.severity));
    json.field("tensor", finding.index || !finding.tensor.empty() ? Value(finding.tensor) : Value());
    json.field("index", finding.index).field("message", finding.message);
    if (finding.position) json.field("position", finding.position);
    if (finding.offset) json.field("offset", finding.offset);
    if (finding.count) json.field("count", finding.count);
    json.end_object();
  }
  json.end_array();
}

std::string findings_text(std::span<const Finding> findings) {
  std::string text;
  for (const Finding& finding : findings) {
    text += fmt::format("{} [{}]{}{}\n  {}\n", severity_name(finding.severity), finding.rule,
                        finding.tensor.empty() ? "" : " ", printable(place_of(finding)), printable(finding.message));
  }
  return text;
}

}  // namespace weighbridge
