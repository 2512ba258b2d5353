#pragma once

#include <map>
#include <string>
#include <vector>

#include "api/operation.h"
#include "decoders/format.h"

namespace weighbridge {

// What the user typed for a command that stands for an Operation.
struct Invocation {
  std::map<std::string, std::string> arguments;                // By placeholder.
  std::map<std::string_view, std::vector<std::string>> flags;  // By parameter; those given only.
  std::string body_file;
  std::string output_file;
  bool json = false;
  ReadOptions read;
};

// Each ends the process with the command's status, without taking a large model apart first, or throws.
[[noreturn]] void run_operation(const Operation& operation, const Invocation& invocation);
[[noreturn]] void print_model_id(const std::string& path, const ReadOptions& options, bool json);

}  // namespace weighbridge
