#include "server/cli/command_line.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include <CLI/CLI.hpp>

#include "api/text.h"
#include "decoders/read_model.h"
#include "kernels/dispatch.h"
#include "server/cli/commands.h"
#include "server/http/target.h"
#include "server/serve.h"
#include "server/system/threads.h"
#include "server/version.h"

namespace weighbridge {
namespace {

constexpr int kBadInput = 2;

// Everything that the parser fills in. Only the command that was typed writes to it.
struct Typed {
  unsigned threads = 0;
  std::string model;
  std::string probe_path = "/healthz";
  Invocation invocation;
  ServeOptions serve;
  std::function<int()> run;
};

std::string with_letters(std::string_view name, int (*convert)(int)) {
  std::string result(name);
  for (char& letter : result) letter = static_cast<char>(convert(letter));
  return result;
}

std::string flag_for(std::string_view name) {
  return "--" + with_letters(name, [](int letter) { return letter == '_' ? '-' : letter; });
}

// --data-dir is also WEIGHBRIDGE_DATA_DIR.
void read_environment_too(CLI::App& command) {
  for (CLI::Option* option : command.get_options()) {
    if (option->get_lnames().empty() || option == command.get_help_ptr()) continue;
    const auto convert = [](int letter) { return letter == '-' ? '_' : std::toupper(letter); };
    option->envname("WEIGHBRIDGE_" + with_letters(option->get_lnames().front(), convert));
  }
}

std::string default_data_dir() {
  const char* data_home = std::getenv("XDG_DATA_HOME");
  const char* home = std::getenv("HOME");
  if (data_home != nullptr && *data_home != '\0') return fmt::format("{}/weighbridge", data_home);
  return home != nullptr ? fmt::format("{}/.local/share/weighbridge", home) : "weighbridge-data";
}

template <class T>
CLI::Option* add_limit(CLI::App& command, const char* flag, T& limit, const char* help, T lowest = 1) {
  const CLI::Validator in_range = CLI::Range(static_cast<std::int64_t>(lowest), INT64_MAX).description("");
  return command.add_option(flag, limit, help)->capture_default_str()->check(in_range)->group("Limits");
}

// CLI11 knows the units, but takes only whole numbers of them. Text without a unit is left to whoever reads it.
std::string in_bytes(const std::string& size) {
  double amount = 0;
  const char* end = std::from_chars(size.data(), size.data() + size.size(), amount).ptr;
  if (end == size.data() || *end == '\0' || std::isalpha(static_cast<unsigned char>(size.back())) == 0) return size;
  std::string unit = fmt::format("1{}", end);
  CLI::AsSizeValue(true)(unit);  // Throws for a unit that it does not know.
  return fmt::format("{:.0f}", amount > 0 ? std::max(amount * std::stod(unit), 1.0) : amount);  // 0 may mean no limit.
}

void add_size_limit(CLI::App& command, const char* flag, std::uint64_t& limit, const char* help) {
  add_limit(command, flag, limit, help, std::uint64_t{0})
      ->transform(in_bytes)
      ->type_name("SIZE")
      ->default_str(byte_size(limit));
}

void add_threads(CLI::App& command, Typed& typed) {
  command.add_option("--threads", typed.threads, "Threads that share the work; by default one for each core")
      ->check(CLI::Range(1, 1 << 16).description(""));
}

void add_read_options(CLI::App& command, ReadOptions& read) {
  for (const Choice& choice : read_choices()) {
    const auto keep = [&read, name = choice.name](const std::string& text) { read.choices.emplace_back(name, text); };
    command.add_option_function<std::string>(flag_for(choice.name), keep, std::string(choice.help))->group("Reading");
  }
  Limits& limits = read.limits;
  add_size_limit(command, "--max-header-bytes", limits.header_bytes, "Text of a model that is parsed whole");
  add_size_limit(command, "--max-inflated-bytes", limits.inflated_bytes, "What an archive may unpack to");
  add_limit(command, "--max-tensors", limits.tensors, "Tensors in a model");
  add_limit(command, "--max-nodes", limits.nodes, "Nodes in a model's graphs");
  add_limit(command, "--max-parts", limits.parts, "Files of a model");
  add_limit(command, "--max-nesting", limits.nesting, "Depth of nested data");
  add_limit(command, "--max-implied-values", limits.implied_values, "Values described beyond 8 for each stored byte");
}

void add_address(CLI::App& command, ServeOptions& options) {
  command.add_option("--host", options.host, "The server's address")->capture_default_str();
  command.add_option("--port", options.port, "The server's port")->capture_default_str();
}

void add_access_options(CLI::App& command, ServeOptions& options) {
  command.add_option("--token", options.token, "Bearer token; generated when needed and not given")->group("Access");
  command.add_option("--read-token", options.read_token, "May analyse, but not upload or delete")->group("Access");
  const auto add_list = [&](const char* flag, std::vector<std::string>& list, const char* help) {
    command.add_option(flag, list, help)->delimiter(',')->allow_extra_args(false)->group("Access");
  };
  add_list("--allow-origin", options.allowed_origins, "A front end that may call the API, as https://host[:port]");
  add_list("--allow-host", options.allowed_hosts, "Another Host name to accept on loopback, such as a proxy's");
}

void add_server_limits(CLI::App& command, ServeOptions& options) {
  add_size_limit(command, "--max-upload-bytes", options.max_upload_bytes, "One upload");
  add_size_limit(command, "--max-body-bytes", options.max_body_bytes, "Any other request body");
  add_size_limit(command, "--min-free-bytes", options.min_free_bytes, "Disk space that uploads leave free");
  add_size_limit(command, "--max-store-bytes", options.max_store_bytes, "Past this the oldest models go; 0 is off");
  add_size_limit(command, "--response-cache-bytes", options.response_cache_bytes, "Memory for repeated answers");
  add_size_limit(command, "--min-bytes-per-second", options.min_bytes_per_second, "Slower transfers are ended");
  add_limit(command, "--max-age-seconds", options.max_age_seconds, "Older models go; 0 is off", std::uint64_t{0});
  add_limit(command, "--timeout-seconds", options.timeout_seconds, "How long a client may be silent");
  add_limit(command, "--drain-seconds", options.drain_seconds, "How long SIGTERM waits for running requests", 0U);
  add_limit(command, "--max-connections", options.max_connections, "Open connections");
  add_limit(command, "--max-jobs", options.max_jobs, "Large jobs that run at once");
  add_limit(command, "--max-queued-jobs", options.max_queued_jobs, "Large jobs that wait", 0U);
  add_limit(command, "--max-open-models", options.max_open_models, "Stored models that stay decoded");
}

void define_serve(CLI::App& command, Typed& typed) {
  ServeOptions& options = typed.serve;
  options.data_dir = default_data_dir();
  command.add_option("FILE", options.files, "Models to serve in place");
  add_address(command, options);
  command.add_option("--data-dir", options.data_dir, "Where uploads are kept")->capture_default_str();
  command.add_option("--log-level", options.log_level, "What to log on standard error")
      ->check(CLI::IsMember({"debug", "info", "warning", "error", "off"}))
      ->capture_default_str();
  add_threads(command, typed);
  add_access_options(command, options);
  add_server_limits(command, options);
  add_read_options(command, options.read);
  read_environment_too(command);
  typed.run = [&options] { return serve(options); };
}

void define_health(CLI::App& command, Typed& typed) {
  add_address(command, typed.serve);
  read_environment_too(command);
  command.add_flag_callback(
      "--ready", [&typed] { typed.probe_path = "/readyz"; }, "Ask whether it can take work");
  typed.run = [&typed] { return probe_server(typed.serve.host, typed.serve.port, typed.probe_path); };
}

void define_id(CLI::App& command, Typed& typed) {
  command.add_option("MODEL", typed.model, "A file, folder or archive")->required();
  command.add_flag("--json", typed.invocation.json, "Print JSON");
  add_threads(command, typed);
  add_read_options(command, typed.invocation.read);
  typed.run = [&typed]() -> int { print_model_id(typed.model, typed.invocation.read, typed.invocation.json); };
}

CLI::Option* add_argument(CLI::App& command, std::string_view placeholder, Invocation& invocation) {
  std::string& target = invocation.arguments[std::string(placeholder)];
  const std::string name = with_letters(placeholder, [](int letter) { return std::toupper(letter); });
  if (placeholder == "id" || placeholder == "other") {
    return command.add_option(placeholder == "id" ? "MODEL" : name, target, "A file, folder or archive");
  }
  if (placeholder == "index") return command.add_option("TENSOR", target, "A tensor's name or index");
  return command.add_option(name, target);
}

// In `--scheme int8 MODEL --json` the list takes the model too, so an argument that is missing is taken back from it.
void fill_argument(CLI::Option& argument, std::string& target, Invocation& invocation) {
  if (argument.count() > 0) return;
  const auto list = std::find_if(invocation.flags.begin(), invocation.flags.end(),
                                 [](const auto& flag) { return flag.second.size() > 1; });
  if (list == invocation.flags.end()) throw CLI::RequiredError(argument.get_name());
  target = std::move(list->second.back());
  list->second.pop_back();
}

void add_parameter(CLI::App& command, const Parameter& parameter, Invocation& invocation) {
  using Kind = Parameter::Kind;
  if (parameter.kind == Kind::Json) return;
  const std::string flag = flag_for(parameter.flag.empty() ? parameter.name : parameter.flag);
  const std::string help(parameter.help);
  const auto keep = [&invocation, name = parameter.name](const std::vector<std::string>& given) {
    invocation.flags[name] = given;
    return true;
  };
  if (parameter.kind == Kind::Flag) {
    CLI::Option* option = command.add_flag_callback(
        flag, [keep] { keep({}); }, help);
    if (parameter.name == "fail") option->group("");  // Hidden: the exit status always tells.
    return;
  }
  CLI::Option* option = command.add_option(flag, CLI::callback_t(keep), help);
  option->type_name(parameter.kind == Kind::File || parameter.kind == Kind::JsonFile ? "FILE" : "TEXT");
  if (parameter.kind == Kind::Size) option->transform(in_bytes)->type_name("SIZE");
  if (parameter.kind == Kind::List) option->expected(1, -1)->allow_extra_args();
}

void define_operation(CLI::App& command, const Operation& operation, Typed& typed) {
  Invocation& invocation = typed.invocation;
  std::vector<std::pair<CLI::Option*, std::string*>> arguments;
  for (const std::string_view placeholder : placeholders_in(operation.path)) {
    CLI::Option* argument = add_argument(command, placeholder, invocation);
    arguments.emplace_back(argument, &invocation.arguments[std::string(placeholder)]);
  }
  const auto is_list = [](const Parameter& parameter) { return parameter.kind == Parameter::Kind::List; };
  const bool has_list = std::any_of(operation.parameters.begin(), operation.parameters.end(), is_list);
  for (const auto& [argument, target] : arguments) argument->required(!has_list);
  if (operation.body == Operation::Body::Raw) {
    command.add_option("FILE", invocation.body_file, "The input, or - for standard input")->required();
  }
  for (const Parameter& parameter : operation.parameters) add_parameter(command, parameter, invocation);
  command.add_flag("--json", invocation.json, "Print what the API returns, not a table");
  command.add_option("-o,--output", invocation.output_file, "Write the result to this file")->type_name("FILE");
  add_threads(command, typed);
  if (invocation.arguments.contains("id")) add_read_options(command, invocation.read);
  typed.run = [&operation, &invocation, arguments]() -> int {
    for (auto argument = arguments.rbegin(); argument != arguments.rend(); ++argument)
      fill_argument(*argument->first, *argument->second, invocation);
    run_operation(operation, invocation);
  };
}

// A command gets its options only once it is typed: defining them all would take longer than reading a small model.
void add_commands(CLI::App& app, Typed& typed) {
  const auto add = [&](std::string_view name, std::string_view summary, auto define) {
    CLI::App* command = app.add_subcommand(std::string(name), std::string(summary))->group("Commands");
    command->preparse_callback([command, define, &typed](std::size_t) { define(*command, typed); });
  };
  add("serve", "Serve the HTTP API and the web page", define_serve);
  for (const Operation& operation : operations()) {
    if (operation.command.empty()) continue;
    add(operation.command, operation.summary,
        [&operation](CLI::App& command, Typed& into) { define_operation(command, operation, into); });
  }
  add("id", "The id that an upload of the model would get", define_id);
  add("health", "Ask a running server whether it is well; exit status 0 or 1", define_health);
}

int report(std::string_view message) {
  fmt::print(stderr, "weighbridge: {}\n", printable(message));
  return kBadInput;
}

}  // namespace

int run_command_line(int argc, char** argv) {
  CLI::App app("Exact statistics, diffs and quantization error of ML model weights", "weighbridge");
  Typed typed;
  try {
    app.set_version_flag("--version", fmt::format("weighbridge {}", version()));
    app.require_subcommand(0, 1);
    add_threads(app, typed);
    add_commands(app, typed);
    app.parse(argc, argv);
    if (!typed.run) {
      fmt::print(stderr, "{}", app.help());
      return kBadInput;
    }
    active_isa();  // Refuses a bad WEIGHBRIDGE_SIMD now, not in the middle of a request.
    typed.serve.threads = limit_threads(typed.threads);
    return typed.run();
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    return report(fmt::format("{} (see --help)", error.what()));
  } catch (const std::exception& error) {
    return report(error.what());
  }
}

}  // namespace weighbridge
