// One libFuzzer program for every target: fuzzer --target=NAME [libFuzzer's options and folders].

#include <algorithm>
#include <cstdlib>

#include "decoders/json.h"
#include "tests/fuzz/targets.h"

namespace weighbridge::fuzz {
namespace {

constexpr std::uint64_t kValuesAfforded = 1 << 20;

Target chosen;

bool is_json(std::string_view text) {
  try {
    parse_json(text, "the answer");
    return true;
  } catch (const Error& error) {
    fmt::print(stderr, "{}\n{}\n", error.what(), text);
    return false;
  }
}

// Without a target that it knows, lists them all.
void choose_target(const std::vector<std::string_view>& arguments) {
  for (const auto& targets : {model_targets(), request_targets()}) {
    for (const Target& target : targets) {
      if (std::ranges::count(arguments, fmt::format("--target={}", target.name)) > 0) chosen = target;
      if (arguments.empty()) fmt::print("{}\n", target.name);
    }
  }
  if (arguments.empty()) std::exit(0);
  require(chosen.run != nullptr, "--target= names one of the targets, which a run without arguments lists");
}

}  // namespace

void require(bool holds, std::string_view promise) {
  if (holds) return;
  fmt::print(stderr, "it is not so that {}\n", promise);
  std::abort();
}

void ask(std::string_view command, std::shared_ptr<const OpenModel> model, Value::Map parameters, bool wants_text) {
  Job job;
  job.set_budget(kValuesAfforded);
  Request request{.job = job, .model = std::move(model), .wants_text = wants_text};
  for (auto& [name, value] : parameters) request.parameters.add(name, std::move(value));
  try {
    const Response response = perform(*std::ranges::find(operations(), command, &Operation::command), request);
    if (response.more) {
      response.more();
    } else if (response.content_type == "application/json") {
      require(is_json(response.body), "the answer is JSON");
    }
  } catch (const Job::OverBudget&) {
    return;
  }
}

}  // namespace weighbridge::fuzz

extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  weighbridge::fuzz::choose_target({*arguments + 1, *arguments + *count});
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace weighbridge;
  try {
    return fuzz::chosen.run({data, size}) ? 0 : -1;
  } catch (const Error& error) {
    if (error.failure() == Failure::Internal) throw;
    return 0;
  }
}
