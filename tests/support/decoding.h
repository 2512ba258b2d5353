#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "decoders/error.h"
#include "decoders/format.h"

namespace weighbridge::testing {

using Files = std::vector<std::pair<std::string, std::string>>;  // Name and content.

// Each file gets a heap block of exactly its size, so that a sanitizer sees any read past its end.
Parts parts_of(const Files& files);

// Decodes the first of `files` with one format, and finishes the model.
Model decode(const Format& format, const Files& files, const ReadOptions& options = {});

const Tensor& tensor_named(const Model& model, std::string_view name);
std::vector<double> values_of(const View& view);
std::vector<double> values_of(const Tensor& tensor);

// The Error that `work` throws; one of Failure::Internal that says so if it throws none.
Error error_of(const std::function<void()>& work);

// Decodes and reads every prefix of the first file, and seeded mutations of it. Anything but an Error escapes.
// Returns how many were refused.
std::size_t count_refused_mutations(const Format& format, Files files, std::size_t mutations = 500);

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

}  // namespace weighbridge::testing
