#include "decoders/tosa/file.h"

#include <limits>

#include "decoders/error.h"
#include "kernels/element_type.h"

namespace weighbridge::tosa {
namespace {

constexpr std::string_view kWhat = "the TOSA file";

// The version decides which schema the attributes have; the structure is the same in both.
const flat::Schema& schema_of(Bytes content) {
  flat::Buffer buffer(content, schema_v1(), std::string(kWhat));
  const wire::Version* version = buffer.root<wire::Stamp>().version();
  return version != nullptr && version->_major() == 0 ? schema_v0() : schema_v1();
}

std::vector<PlacedBlock> all_blocks(const wire::Root& root) {
  std::vector<PlacedBlock> blocks;
  for (const wire::Region* region : flat::items(root.regions())) {
    for (const wire::Block* block : flat::items(region->blocks())) blocks.push_back({region, block});
  }
  return blocks;
}

}  // namespace

std::string version_text(const wire::Version& version) {
  return fmt::format("{}.{}.{}{}", version._major(), version._minor(), std::max(version._patch(), 0),
                     version._draft() ? "-draft" : "");
}

File::File(Bytes content, const CompiledJson* json)
    : json_(json),
      buffer_(content, schema_of(content), std::string(kWhat)),
      root_(buffer_.root<wire::Root>()),
      blocks_(all_blocks(root_)),
      numbering_(find_edition()) {}

Bytes File::data_of(const wire::Tensor& tensor) const {
  return inside_or_after(inside(tensor.data(), tensor.json_array()), tensor.offset(), tensor.size(), tensor);
}

Bytes File::data_of(const wire::ShapeValue& shape) const { return inside(shape.data(), shape.json_array()); }

Bytes File::scales_of(const wire::Tensor& tensor) const {
  return inside_or_after(flat::bytes_of(tensor.scale_data()), tensor.scale_offset(), tensor.scale_size(), tensor);
}

Bytes File::inside(const flatbuffers::Vector<std::uint8_t>* data, std::uint32_t json_array) const {
  const bool lifted = json_ != nullptr && json_array != 0 && json_array <= json_->arrays.size();
  return lifted ? Bytes(json_->arrays[json_array - 1]) : flat::bytes_of(data);
}

Bytes File::inside_or_after(Bytes within, std::uint64_t offset, std::uint64_t size, const wire::Tensor& owner) const {
  // 1 is a writer's placeholder. The text form drops what followed the FlatBuffer.
  if (!within.empty() || offset <= 1 || json_ != nullptr) return within;
  return buffer_.file().slice(offset, size, fmt::format("tensor '{}'", flat::text(owner.name())));
}

Edition File::find_edition() const {
  const wire::Version* version = root_.version();
  if (version == nullptr || version->_major() < 0 || version->_minor() < 0) {
    fail(Failure::Damaged,
         "unsupported TOSA version: the file does not state one, so it is older than 0.70 and its "
         "types cannot be told apart; export it with newer tools");
  }
  const std::int32_t minor = version->_minor();
  if (version->_major() == 0 && minor >= 70 && minor < 100) return minor < 90 ? Edition::V0_80 : Edition::V0_90;
  if (version->_major() != 1) {
    fail(Failure::Damaged,
         "unsupported TOSA version {}: the widths and numbers of its types are not known; export it "
         "as 0.70 to 0.90, or as 1.x",
         version_text(*version));
  }
  const Edition final = minor == 0 ? Edition::V1_0 : Edition::V1_1;
  if (json_ != nullptr) return json_->old_numbering ? Edition::Draft2024 : final;
  return version->_draft() && minor <= 1 ? find_draft(final) : final;
}

// Three numberings share these stamps, and the wrong one fails silently: 8 is FP32 in the drafts and FP16 since.
Edition File::find_draft(Edition final) const {
  constexpr std::uint32_t kConstIn2024 = 64;       // Since then RESIZE.
  constexpr std::uint32_t kConstShapeIn2025 = 76;  // Since then a matrix product.
  constexpr std::uint64_t kWriterPadding = 7;
  constexpr std::uint64_t kAnyPadding = std::numeric_limits<std::uint64_t>::max();
  if (has_source_numbered(kConstIn2024)) return Edition::Draft2024;
  if (has_source_numbered(kConstShapeIn2025)) return Edition::Draft2025;
  if (sizes_fit(final, kWriterPadding)) return final;
  if (sizes_fit(Edition::Draft2025, kWriterPadding)) return Edition::Draft2025;
  if (sizes_fit(final, kAnyPadding) && sizes_fit(Edition::Draft2025, kAnyPadding)) {
    fail(Failure::Damaged,
         "the TOSA file has constants that are longer than their shapes need, so the numbering of its "
         "types, which drafts of 1.x changed, cannot be told; export it again");
  }
  return final;
}

bool File::has_source_numbered(std::uint32_t code) const {
  for (const PlacedBlock& placed : blocks_) {
    for (const wire::Operator* op : flat::items(placed.block->operators())) {
      if (static_cast<std::uint32_t>(op->op()) == code && flat::items(op->inputs()).size() == 0) return true;
    }
  }
  return false;
}

bool File::sizes_fit(Edition edition, std::uint64_t most_padding) const {
  const Numbering numbering(edition);
  for (const PlacedBlock& placed : blocks_) {
    for (const wire::Tensor* tensor : flat::items(placed.block->tensors())) {
      const std::uint64_t length = data_of(*tensor).size();
      if (length == 0 || tensor->is_unranked()) continue;
      const DataType* type = numbering.type(static_cast<std::uint32_t>(tensor->type()));
      if (type == nullptr && numbering.is_draft()) return false;
      if (type == nullptr) continue;  // 1.1 is still growing.
      const std::string_view name = flat::text(tensor->name());
      const std::uint64_t needed =
          element_type(type->storage).bytes_for(element_count(flat::constant_shape(tensor->shape(), name), name));
      if (length < needed || length - needed > most_padding) return false;
    }
  }
  return true;
}

}  // namespace weighbridge::tosa
