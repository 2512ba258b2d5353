#include "server/cli/commands.h"

#include <cstdlib>
#include <filesystem>
#include <future>

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/task_graph.h"
#include "api/json_writer.h"
#include "server/cli/terminal.h"
#include "server/http/message.h"
#include "server/store/manifest.h"
#include "server/store/mapped_model.h"
#include "server/system/allocator.h"

namespace weighbridge {
namespace {

constexpr std::uint64_t kQuickToOpen = 256 << 10;
constexpr std::uint64_t kHashStep = 16 << 20;
constexpr std::uint64_t kUnmapStep = 64 << 20;  // Large, since each step interrupts the other cores.

std::string read_input(const std::string& path) { return File(path == "-" ? "/dev/stdin" : path, O_RDONLY).read(); }

void add_flag(Parameters& parameters, const Parameter& parameter, const std::vector<std::string>& given) {
  const std::string name(parameter.name);
  if (parameter.kind == Parameter::Kind::Flag) return parameters.add(name, true);
  for (const std::string& text : given) {
    parameters.add(name, parameter.kind == Parameter::Kind::File ? read_input(text) : text);
  }
}

// A flag overrides the same member of a JSON file.
Parameters parameters_of(const Operation& operation, const Invocation& invocation) {
  Parameters parameters;
  std::vector<std::string> json_files;
  for (const auto& [name, text] : invocation.arguments) {
    if (name != "id" && name != "other") parameters.add(name, text);
  }
  for (const Parameter& parameter : operation.parameters) {
    const auto given = invocation.flags.find(parameter.name);
    if (given == invocation.flags.end()) continue;
    if (parameter.kind == Parameter::Kind::JsonFile) {
      json_files.push_back(given->second.front());
    } else {
      add_flag(parameters, parameter, given->second);
    }
  }
  for (const std::string& path : json_files) {
    Parameters members;
    add_json_members(read_input(path), path, members);
    for (const auto& [name, value] : members.all()) {
      if (!invocation.flags.contains(name)) parameters.add(name, value);
    }
  }
  return parameters;
}

// Side by side, unless the second is too small to pay for a thread or the first is missing. If both fail, the first
// one's fault is told.
std::vector<MappedModel> open_models(Job& job, const Invocation& invocation) {
  const auto open = [&](const char* placeholder) {
    return open_local_model(invocation.arguments.at(placeholder), invocation.read, false);
  };
  if (!invocation.arguments.contains("id")) return {};
  if (!invocation.arguments.contains("other")) return {open("id")};
  std::error_code is_no_file;
  const bool is_small = std::filesystem::file_size(invocation.arguments.at("other"), is_no_file) < kQuickToOpen;
  if (is_small || !std::filesystem::exists(invocation.arguments.at("id"), is_no_file))
    return {open("id"), open("other")};
  std::packaged_task<MappedModel()> first([&] { return open("id"); });
  std::packaged_task<MappedModel()> second([&] { return open("other"); });
  run_in_parallel(job, 2, [&](std::size_t i) { i == 0 ? first() : second(); });
  return {first.get_future().get(), second.get_future().get()};
}

void write_response(int descriptor, std::string_view where, const Response& response) {
  write_all(descriptor, response.body, where);
  bool ends_line = response.body.empty() || response.body.ends_with('\n');
  for (std::string bytes; response.more && !(bytes = response.more()).empty();) {
    write_all(descriptor, bytes, where);
    ends_line = bytes.ends_with('\n');
  }
  if (!ends_line && is_text(response.content_type)) write_all(descriptor, "\n", where);
}

// A regular file appears whole or not at all, so a failure destroys nothing, even when it is the model itself.
void write_to_file(const std::string& path, const Response& response) {
  if (is_special_file(path)) return write_response(File(path, O_WRONLY | O_TRUNC).descriptor(), path, response);
  TemporaryPath unfinished(fmt::format("{}.{}.part", path, random_hex(4)));
  write_response(File(unfinished.path(), O_WRONLY | O_CREAT | O_EXCL).descriptor(), path, response);
  unfinished.rename_to(path);
}

void deliver(const Response& response, const std::string& output_file) {
  if (!output_file.empty() && output_file != "-") return write_to_file(output_file, response);
  if (!is_text(response.content_type) && isatty(STDOUT_FILENO) != 0) {
    fail(Failure::BadRequest, "the result is binary ({}): write it to a file with -o FILE, or redirect it",
         response.content_type);
  }
  write_response(STDOUT_FILENO, "the output", response);
}

// Nothing is freed piece by piece. Unmapping a large file takes a quarter as long as reading it, and the system would
// do that on one core.
[[noreturn]] void exit_quickly(int status, const std::vector<MappedModel>& models) {
  std::vector<Bytes> ranges;
  for (const MappedModel& model : models) {
    for (const Part& part : model.backing->parts().all()) {
      for (std::uint64_t offset = 0; offset + kUnmapStep <= part.bytes.size(); offset += kUnmapStep) {
        ranges.push_back(part.bytes.slice(offset, kUnmapStep, part.name));
      }
    }
  }
  Job job;
  run_in_parallel(job, ranges.size(),
                  [&](std::size_t i) { madvise(const_cast<std::byte*>(ranges[i].data()), kUnmapStep, MADV_DONTNEED); });
  std::_Exit(status);
}

Digest hash_of(Job& job, Bytes bytes) {
  Sha256 hash;
  for (std::uint64_t offset = 0; offset < bytes.size(); offset += kHashStep) {
    const Bytes step = bytes.slice(offset, std::min(kHashStep, bytes.size() - offset), "the file");
    hash.add(step);
    job.advance(step.size());
  }
  return hash.finish();
}

Digest id_of(const MappedModel& model, const Value::Map& choices) {
  const std::vector<Part>& parts = model.backing->parts().all();
  std::vector<std::optional<Digest>> digests(parts.size());
  Job job;
  job.plan(model.open->identity().bytes);
  const ProgressLine progress(job);
  model.backing->guard(
      [&] { run_in_parallel(job, parts.size(), [&](std::size_t i) { digests[i] = hash_of(job, parts[i].bytes); }); });
  Manifest manifest{.choices = choices};
  for (std::size_t i = 0; i < parts.size(); ++i) manifest.files.push_back({parts[i].name, *digests[i], 0});
  return manifest.id();
}

}  // namespace

void run_operation(const Operation& operation, const Invocation& invocation) {
  prefer_huge_pages();
  Job job;
  Request request{.job = job, .parameters = parameters_of(operation, invocation)};
  request.wants_text = !invocation.json;
  request.width = terminal_width().value_or(request.width);
  const std::string body = invocation.body_file.empty() ? "" : read_input(invocation.body_file);
  request.body = Bytes(body);
  const std::vector<MappedModel> models = open_models(job, invocation);
  if (!models.empty()) request.model = models[0].open;
  if (models.size() > 1) request.other = models[1].open;
  const Response response = guarded_response(models, [&] {
    const ProgressLine progress(job);
    return perform(operation, request);
  });
  deliver(response, invocation.output_file);
  exit_quickly(response.failed ? 1 : 0, models);
}

void print_model_id(const std::string& path, const ReadOptions& options, bool json) {
  const MappedModel model = open_local_model(path, options, false);
  const std::string id = id_of(model, options.choices).hex();
  deliver(json ? json_response(to_json(Value::Map{{"id", id}})) : text_response(id), "");
  exit_quickly(0, {model});
}

}  // namespace weighbridge
