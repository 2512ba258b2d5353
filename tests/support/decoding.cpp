#include "tests/support/decoding.h"

#include <random>

#include "analysis/reader.h"

namespace weighbridge::testing {

Parts parts_of(const Files& files) {
  std::vector<Part> parts;
  for (const auto& [name, content] : files) {
    const auto copy = std::make_shared<const std::vector<char>>(content.begin(), content.end());
    parts.push_back({name, Bytes(copy->data(), copy->size()), copy});
  }
  return Parts(std::move(parts));
}

Model decode(const Format& format, const Files& files, const ReadOptions& options) {
  const Parts parts = parts_of(files);
  const Part& main = *parts.find(files.front().first);
  if (!format.recognises(main.bytes)) fail(Failure::UnknownFormat, "not recognised as {}", format.name);
  Model model = format.decode({main, parts, options});
  for (const Part& part : parts.all()) model.owners.push_back(part.owner);
  finish_model(model);
  return model;
}

const Tensor& tensor_named(const Model& model, std::string_view name) {
  const auto index = model.find_tensor(name);
  if (!index) fail(Failure::NotFound, "no tensor is named {}", name);
  return model.tensors[*index];
}

std::vector<double> values_of(const View& view) {
  std::vector<double> values(view.count);
  read_values(view, 0, values.size(), values.data());
  return values;
}

std::vector<double> values_of(const Tensor& tensor) {
  if (!tensor.values) fail(Failure::Damaged, "{} has no values: {}", tensor.name, tensor.unavailable);
  return values_of(*tensor.values);
}

Error error_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return error;
  }
  return {Failure::Internal, "nothing was thrown"};
}

std::size_t count_refused_mutations(const Format& format, Files files, std::size_t mutations) {
  constexpr std::uint64_t kValuesRead = 1 << 16;
  const std::string original = files.front().second;
  std::size_t refused = 0;
  const auto attempt = [&](std::string content) {
    files.front().second = std::move(content);
    try {
      for (const Tensor& tensor : decode(format, files).tensors) {
        if (tensor.values && tensor.count <= kValuesRead) values_of(tensor);
      }
    } catch (const Error&) {
      ++refused;
    }
  };
  for (std::size_t size = 0; size < original.size(); size += 1 + original.size() / mutations) {
    attempt(original.substr(0, size));
  }
  std::mt19937 random(1);
  for (std::size_t round = 0; round < mutations; ++round) {
    std::string content = original;
    for (std::size_t flips = 1 + random() % 3; flips > 0; --flips) {
      content[random() % content.size()] = static_cast<char>(random() % 2 == 0 ? 0xFF : random());
    }
    attempt(std::move(content));
  }
  return refused;
}

}  // namespace weighbridge::testing
