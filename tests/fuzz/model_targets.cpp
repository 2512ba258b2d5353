#include <algorithm>
#include <charconv>
#include <set>

#include "analysis/reader.h"
#include "api/json_writer.h"
#include "decoders/json.h"
#include "decoders/read_model.h"
#include "decoders/reading/formats.h"
#include "tests/fuzz/targets.h"
#include "tests/support/decoding.h"

namespace weighbridge::fuzz {
namespace {

using testing::Files;

constexpr std::size_t kValuesRead = 200;
constexpr std::uint64_t kMostBytesMade = 1 << 20;

// Several files in one input, each after this and a line with its name. Unlike an archive it has no sizes or
// checksums that a mutation would break.
constexpr std::string_view kNextFile = "\n--file ";

Files split_files(std::string_view input) {
  Files files;
  for (std::string_view name = "model";;) {
    const std::size_t end = input.find(kNextFile);
    if (end > 0 || !files.empty()) files.emplace_back(name, input.substr(0, end));
    const std::size_t line_end = end == input.npos ? end : input.find('\n', end + 1);
    if (line_end == input.npos) return files;
    name = input.substr(end + kNextFile.size(), line_end - end - kNextFile.size());
    input.remove_prefix(line_end + 1);
  }
}

void read_both_ends(const View& view) {
  double values[kValuesRead];
  const std::size_t count = std::min<std::uint64_t>(view.count, kValuesRead);
  read_values(view, 0, count, values);
  read_values(view, view.count - count, count, values);
}

void check_tensors(const Model& model) {
  std::set<std::string_view> names;
  for (const Tensor& tensor : model.tensors) {
    require(names.insert(tensor.name).second, "each tensor has a name of its own");
    require(tensor.count == element_count(tensor.shape, tensor.name), "a tensor's count is that of its shape");
    if (!tensor.values) continue;
    require(tensor.values->count == tensor.count, "a tensor has as many values as its shape says");
    require(tensor.unavailable.empty(), "an unavailable tensor has no values");
    read_both_ends(*tensor.values);
  }
}

// One question for each input keeps the runs quick.
void ask_one_question(Model model, std::size_t pick) {
  struct Question {
    std::string_view command;
    Value::Map parameters{};
  };
  const std::string last = std::to_string(model.tensors.size() - 1);
  const Question questions[] = {
      {"stats"},
      {"check"},
      {"graph"},
      {"graph", {{"format", model.format == "nvneural" ? "xml" : "dot"}}},
      {"values", {{"index", last}, {"raw", true}}},
      {"channels", {{"index", last}}},
  };
  const Question& question = questions[pick % std::size(questions)];
  ask(question.command, std::make_shared<OpenModel>(std::move(model), OpenModel::Identity{.name = "model"}),
      question.parameters, pick / std::size(questions) % 2 == 0);
}

bool read_if(bool wanted, const Files& files) {
  if (!wanted) return false;
  ReadOptions options;
  options.limits.inflated_bytes = kMostBytesMade;
  Model model = read_model(testing::parts_of(files), options);
  check_tensors(model);
  ask_one_question(std::move(model), files.back().second.size());
  return true;
}

bool is_format(const std::string& content, std::string_view name) {
  const Format* format = format_of(Bytes(content));
  return format != nullptr && format->name == name;
}

bool read_as(std::initializer_list<std::string_view> formats, std::string_view input) {
  const Files files = split_files(input);
  const auto is_wanted = [&](const auto& file) {
    return std::ranges::any_of(formats, [&](std::string_view name) { return is_format(file.second, name); });
  };
  return read_if(std::ranges::any_of(files, is_wanted), files);
}

bool read_folder(std::string_view input) {
  const Files files = split_files(input);
  return read_if(files.size() > 1, files);
}

// From the digits of a name such as BF16 or F8_E4M3, and the shape.
std::uint64_t bytes_needed(const Value& entry) {
  const std::string dtype = to_text(entry["dtype"]);
  std::uint64_t bits = 8;
  std::from_chars(&dtype[std::min(dtype.find_first_of("12345678"), dtype.size())], &dtype[dtype.size()], bits);
  for (const Value& size : entry["shape"].list() != nullptr ? *entry["shape"].list() : Value::List()) {
    bits = checked_product(bits, size.integer().value_or(0), "a shape");
  }
  return divide_up(bits, 8);
}

// Makes a safetensors file's offsets and data agree with its shapes again, so that odd shapes reach the code that
// recognises packed weights.
std::string mended_safetensors(std::string_view file) {
  const std::string_view header = file.substr(8, file.find("}}", 8) - 6);
  const Value parsed = parse_json(header, "the header");
  const std::string_view old_data = file.substr(std::min(file.find_first_not_of(' ', 8 + header.size()), file.size()));
  Value::Map entries;
  std::string data;
  for (const auto& [name, entry] : parsed.map() != nullptr ? *parsed.map() : Value::Map()) {
    if (entry["dtype"].is_null()) {
      entries.emplace_back(name, entry);
      continue;
    }
    const Value::List* offsets = entry["data_offsets"].list();
    const std::uint64_t from = offsets != nullptr && !offsets->empty() ? offsets->front().integer().value_or(0) : 0;
    const std::uint64_t begin = data.size();
    const std::uint64_t end = std::min(begin + bytes_needed(entry), kMostBytesMade);
    data.append(old_data.substr(std::min(from, old_data.size()), end - begin)).resize(end);
    entries.emplace_back(
        name,
        Value::Map{{"dtype", entry["dtype"]}, {"shape", entry["shape"]}, {"data_offsets", Value::List{begin, end}}});
  }
  const std::string mended = JsonWriter().value(Value(std::move(entries))).take();
  return testing::bytes_of<std::uint64_t>({mended.size()}) + mended + data;
}

bool read_packed(std::string_view input) {
  Files files = split_files(input);
  bool wanted = false;
  for (auto& [name, content] : files) {
    if (!is_format(content, "safetensors")) continue;
    content = mended_safetensors(content);
    wanted = true;
  }
  return read_if(wanted, files);
}

}  // namespace

std::vector<Target> model_targets() {
  using Input = std::string_view;
  return {
      {"safetensors", [](Input input) { return read_as({"safetensors"}, input); }},
      {"packed", read_packed},
      {"gguf", [](Input input) { return read_as({"gguf"}, input); }},
      {"numpy",
       [](Input input) {
         return read_as({"npy", "npz"}, input);
       }},
      {"pytorch", [](Input input) { return read_as({"pytorch"}, input); }},
      {"archive", [](Input input) { return read_as({"archive"}, input); }},
      {"folder", read_folder},
      {"tflite", [](Input input) { return read_as({"tflite"}, input); }},
      {"tosa", [](Input input) { return read_as({"tosa"}, input); }},
      {"onnx", [](Input input) { return read_as({"onnx"}, input); }},
      {"xmodel", [](Input input) { return read_as({"xmodel"}, input); }},
      {"nvneural", [](Input input) { return read_as({"nvneural"}, input); }},
  };
}

}  // namespace weighbridge::fuzz
