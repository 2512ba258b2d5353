#include "decoders/tflite/file.h"

#include "decoders/error.h"

namespace weighbridge::tflite {

std::optional<Dialect> dialect_of(Bytes content) {
  if (flat::has_identifier(content, "TFL3")) return Dialect::Tflite;
  if (flat::has_identifier(content, "CIR0")) return Dialect::Circle;
  return std::nullopt;
}

File::File(const DecodeContext& context)
    : context_(context),
      dialect_(dialect_of(context.main.bytes).value_or(Dialect::Tflite)),
      buffer_(context.main.bytes, schema(), dialect_ == Dialect::Circle ? "the Circle file" : "the TFLite file"),
      root_(buffer_.root<wire::Model>()) {
  constexpr std::uint32_t kLayoutVersion = 3;
  // Some writers leave the version out; only the first layouts have no buffers.
  const bool unstated = root_.version() == 0 && root_.buffers() != nullptr;
  if (dialect_ == Dialect::Tflite && root_.version() != kLayoutVersion && !unstated) {
    fail(Failure::Damaged, "the TFLite file has schema version {}, and only version 3 is read; convert the model again",
         root_.version());
  }
  for (const wire::ExternalBuffer* external : flat::items(root_.external_buffers())) {
    external_buffers_.emplace(external->id(), external);
  }
}

Bytes File::buffer_bytes(std::uint32_t index, std::string_view what) const {
  if (index == 0) return {};
  const auto& buffers = flat::items(root_.buffers());
  if (index >= buffers.size()) {
    fail(Failure::Damaged, "{} names buffer {}, but the file has {}; export it again", what, index, buffers.size());
  }
  const wire::Buffer& stored = *buffers[index];
  const Bytes inside = flat::bytes_of(stored.data());
  const bool outside = inside.empty() && stored.offset() > 1;  // 1 is a writer's placeholder.
  return outside ? buffer_.file().slice(stored.offset(), stored.size(), what) : inside;
}

std::optional<Storage> File::storage_of(const wire::Tensor& tensor, std::string_view name) {
  const std::string what = fmt::format("tensor '{}'", name);
  if (dialect_ == Dialect::Tflite && tensor.external_buffer() != 0) {
    return external_storage(tensor.external_buffer(), what);
  }
  const Bytes bytes = buffer_bytes(tensor.buffer(), what);
  if (bytes.empty()) return std::nullopt;
  if (const std::uint32_t compression = tensor.external_buffer() & 0xFFU; compression != 0) {
    return Storage{bytes,
                   fmt::format("it is stored with compression type {}, whose layout is not published", compression)};
  }
  return Storage{bytes};
}

Storage File::external_storage(std::uint32_t id, std::string_view what) {
  const auto found = external_buffers_.find(id);
  const auto& groups = flat::items(root_.external_buffer_groups());
  if (found == external_buffers_.end() || found->second->group() >= groups.size()) {
    fail(Failure::Damaged, "{} names external buffer {}, which the file does not describe; export it again", what, id);
  }
  const wire::ExternalBuffer& external = *found->second;
  const std::string_view file_name = flat::text(groups[external.group()]->name());
  const std::string_view packing = flat::text(external.packing());
  buffer_.spend(file_name.size() + packing.size());

  const Part* part = context_.parts.resolve(context_.main, file_name);
  if (part == nullptr) {
    return {{},
            fmt::format("its data is in the file '{}', which is missing; give it together with the model", file_name)};
  }
  const Bytes bytes =
      part->bytes.slice(external.offset(), external.length(), fmt::format("{} in '{}'", what, file_name));
  if (packing.empty() || packing == "unpacked") return {bytes};
  return {bytes, fmt::format("its data has the packing '{}', which only its runtime knows", packing)};
}

}  // namespace weighbridge::tflite
