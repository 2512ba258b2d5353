#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include <schemas/tflite_generated.h>

#include "decoders/flatbuffers/buffer.h"
#include "decoders/format.h"
#include "decoders/tflite/dialect.h"

namespace weighbridge::tflite {

// A tensor's data, or why it is out of reach.
struct Storage {
  Bytes bytes;
  std::string unavailable;
};

// A verified TFLite or Circle file, and the places where it keeps data.
class File {
 public:
  explicit File(const DecodeContext& context);

  Dialect dialect() const { return dialect_; }
  const Limits& limits() const { return context_.options.limits; }
  const wire::Model& root() const { return root_; }
  flat::Buffer& buffer() { return buffer_; }

  // Empty for a buffer without data. `what` is its owner, for errors.
  Bytes buffer_bytes(std::uint32_t index, std::string_view what) const;
  // Nothing for a tensor that is not a constant.
  std::optional<Storage> storage_of(const wire::Tensor& tensor, std::string_view name);

 private:
  Storage external_storage(std::uint32_t id, std::string_view what);

  const DecodeContext& context_;
  Dialect dialect_;
  flat::Buffer buffer_;
  const wire::Model& root_;
  std::unordered_map<std::uint32_t, const wire::ExternalBuffer*> external_buffers_;
};

std::optional<Dialect> dialect_of(Bytes content);

}  // namespace weighbridge::tflite
