#pragma once

#include <span>

#include "analysis/finding.h"
#include "api/json_writer.h"
#include "api/operation.h"

namespace weighbridge {

// What `check` and `diff` conclude.
struct Verdict {
  std::string_view command;  // "check" or "diff".
  std::string_view subject;  // The file that it is about.
  bool passed;
  std::span<const Finding> findings;
  Severity fails_on = Severity::Error;  // The least severity that clears `passed`.
};

// "format" (json, text, junit, sarif) and "fail", for an Operation that gives a verdict.
std::vector<Parameter> verdict_parameters();

// Answers in the format asked for, and sets Response::failed. JUnit XML and SARIF are written here; the operation
// supplies its own JSON and text, and only the one that is needed is called.
Response verdict_response(const Request& request, const Verdict& verdict, const std::function<std::string()>& json,
                          const std::function<std::string()>& text);

// The members "passed" and "findings", into an open object.
void write_verdict(JsonWriter& json, const Verdict& verdict);

// Each finding in two lines: where, then what.
std::string findings_text(std::span<const Finding> findings);

}  // namespace weighbridge
