#include <algorithm>

#include "analysis/check/check.h"
#include "api/findings.h"
#include "api/text.h"
#include "decoders/strings.h"

namespace weighbridge {
namespace {

std::size_t count_of(const CheckResult& result, Severity severity) {
  return std::count_if(result.findings.begin(), result.findings.end(),
                       [&](const Finding& finding) { return finding.severity == severity; });
}

// Healthy models have notes, so those are only counted unless they are asked for or tell what was read.
std::string check_text(const Request& request, const Verdict& verdict, const CheckResult& result) {
  const bool lists_notes = verdict.fails_on == Severity::Note || request.parameters.flag("notes");
  std::vector<Finding> shown;
  std::copy_if(result.findings.begin(), result.findings.end(), std::back_inserter(shown), [&](const Finding& finding) {
    return lists_notes || finding.severity != Severity::Note || finding.rule == "reading" ||
           finding.rule == "unchecked";
  });
  const bool hides_notes = shown.size() < result.findings.size();
  const auto with_severity = [&](Severity severity) {
    return counted(grouped_digits(count_of(result, severity)), severity_name(severity));
  };
  return findings_text(shown) + fmt::format("{}: {}: {}, {}, {}{}{} in {}\n", result.passed ? "passed" : "FAILED",
                                            printable(verdict.subject), with_severity(Severity::Error),
                                            with_severity(Severity::Warning), with_severity(Severity::Note),
                                            hides_notes ? " (--notes lists them)" : "",
                                            result.ignored > 0 ? fmt::format(", {} ignored", result.ignored) : "",
                                            counted(grouped_digits(request.model->model().tensors.size()), "tensor"));
}

std::string check_json(const Verdict& verdict, const CheckResult& result) {
  JsonWriter json;
  write_verdict(json.begin_object(), verdict);
  json.field("errors", count_of(result, Severity::Error)).field("warnings", count_of(result, Severity::Warning));
  return json.field("notes", count_of(result, Severity::Note)).field("ignored", result.ignored).end_object().take();
}

Response check(const Request& request) {
  const OpenModel& open = *request.model;
  const Policy policy = parse_policy(request.parameters.all());
  const CheckResult result =
      check_model(request.job, open.model(), open.statistics(request.job), open.identity().bytes, policy);
  const Verdict verdict{"check", open.identity().name, result.passed, result.findings, policy.fails_on};
  return verdict_response(
      request, verdict, [&] { return check_json(verdict, result); },
      [&] { return check_text(request, verdict, result); });
}

}  // namespace

std::vector<Operation> check_operations() {
  using Kind = Parameter::Kind;
  std::vector<Parameter> parameters = verdict_parameters();
  parameters.insert(parameters.end(),
                    {{"policy", Kind::JsonFile, "A JSON file of thresholds, rules, patterns to ignore and limits"},
                     {"fail_on", Kind::Text, "The least severity that fails: error, warning or note"},
                     {"ignore", Kind::List, "A glob of tensors whose findings are dropped"},
                     {"notes", Kind::Flag, "List the notes in the text too"},
                     {"thresholds", Kind::Json, "Numbers that the rules compare with"},
                     {"rules", Kind::Json, "Another severity for a rule, or off"},
                     {"limits", Kind::Json, "max_bytes, max_parameters, dtypes and fits_float16"}});
  return {{.methods = {"GET", "POST"},
           .path = "/v1/models/{id}/check",
           .command = "check",
           .summary = "Look for damage, and give a verdict",
           .parameters = std::move(parameters),
           .body = Operation::Body::Json,
           .run = check}};
}

}  // namespace weighbridge
