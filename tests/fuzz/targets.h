#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "api/operation.h"

namespace weighbridge::fuzz {

struct Target {
  std::string_view name;
  // False for input that belongs to another target. Throwing an Error that a user may be given is no find.
  bool (*run)(std::string_view input);
};

std::vector<Target> model_targets();
std::vector<Target> request_targets();

// Ends the process, which libFuzzer reports as a find.
void require(bool holds, std::string_view promise);

// Runs what the command line calls `command`, unless that would take long. JSON that it answers must be valid.
void ask(std::string_view command, std::shared_ptr<const OpenModel> model, Value::Map parameters,
         bool wants_text = false);

}  // namespace weighbridge::fuzz
