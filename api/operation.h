#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/job.h"
#include "api/open_model.h"
#include "api/parameters.h"

namespace weighbridge {

struct Request {
  Job& job;
  std::shared_ptr<const OpenModel> model;  // {id}
  std::shared_ptr<const OpenModel> other;  // {other}
  Parameters parameters;                   // With the path's other placeholders, such as "index".
  Bytes body;                              // For Body::Raw.
  bool wants_text = false;                 // A table for people, not JSON.
  std::size_t width = 120;                 // Columns that the table may fill.
};

struct Response {
  int status = 200;
  std::string content_type;
  std::string body;
  std::vector<std::pair<std::string, std::string>> headers;
  // A body of any size: after `body`, each call returns the next run of bytes, and an empty one at the end.
  // It computes, so it runs off the I/O threads, and it owns all it needs: the request is gone by then.
  std::function<std::string()> more;
  // A check or diff did not pass: exit status 1, and HTTP 409 when the request has fail=true.
  bool failed = false;
};

Response json_response(std::string json);
Response text_response(std::string text);

struct Parameter {
  enum class Kind : std::uint8_t {
    Flag,      // true or false; on the command line, present or not.
    Text,      // One value: a word or a number.
    Size,      // As Text, but the command line also takes a unit, as in 200MB.
    List,      // Repeated in a query or on the command line; an array in JSON.
    File,      // As Text, but the command line takes a path and passes on the file's content.
    JsonFile,  // Command line only: a file whose JSON members stand for the request body.
    Json,      // Only a member of the JSON body.
  };
  std::string_view name;
  Kind kind;
  std::string_view help;
  std::string_view flag{};  // Without the dashes; by default the name, with - for _.
};

// One thing that the product does, declared once for HTTP and the command line.
struct Operation {
  enum class Body : std::uint8_t { None, Json, Raw };

  // Empty when it is only a command. A command takes the placeholders as its arguments, in order: {id} and {other}
  // as paths of models, {index} as a tensor's name or index; then, for Body::Raw, a file ("-" for standard input).
  std::vector<std::string_view> methods;
  std::string_view path;
  std::string_view command;  // Empty when it has none.
  std::string_view summary;
  std::vector<Parameter> parameters;
  Body body = Body::None;  // What a POST carries. JSON members become parameters, and an empty body is {}.
  Response (*run)(const Request& request);
};

const std::vector<Operation>& operations();

// Refuses parameters that `operation` does not declare, listing those it does, and runs it.
Response perform(const Operation& operation, const Request& request);

// The tensor that the parameter "index" names: by index in a path, by name or index on the command line.
std::size_t requested_tensor(const Request& request);
// The same, refusing one that has no values with the reason.
std::size_t requested_tensor_with_values(const Request& request);

}  // namespace weighbridge
