#pragma once

#include <string>
#include <vector>

#include <schemas/tosa_generated.h>

#include "decoders/flatbuffers/buffer.h"
#include "decoders/tosa/edition.h"
#include "decoders/tosa/json_form.h"

namespace weighbridge::tosa {

struct PlacedBlock {
  const wire::Region* region;
  const wire::Block* block;
};

// A verified TOSA FlatBuffer whose numbering is known.
class File {
 public:
  // With `json`, `content` is its FlatBuffer.
  explicit File(Bytes content, const CompiledJson* json = nullptr);

  const wire::Root& root() const { return root_; }
  const std::vector<PlacedBlock>& blocks() const { return blocks_; }  // In file order.
  const Numbering& numbering() const { return numbering_; }
  flat::Buffer& buffer() { return buffer_; }

  // Empty for a tensor that is not a constant.
  Bytes data_of(const wire::Tensor& tensor) const;
  Bytes data_of(const wire::ShapeValue& shape) const;
  Bytes scales_of(const wire::Tensor& tensor) const;

 private:
  Edition find_edition() const;
  Edition find_draft(Edition final) const;
  bool has_source_numbered(std::uint32_t code) const;
  bool sizes_fit(Edition edition, std::uint64_t most_padding) const;
  Bytes inside(const flatbuffers::Vector<std::uint8_t>* data, std::uint32_t json_array) const;
  Bytes inside_or_after(Bytes within, std::uint64_t offset, std::uint64_t size, const wire::Tensor& owner) const;

  const CompiledJson* json_;
  flat::Buffer buffer_;
  const wire::Root& root_;
  std::vector<PlacedBlock> blocks_;
  Numbering numbering_;
};

// "1.0.0", or "1.1.0-draft".
std::string version_text(const wire::Version& version);

}  // namespace weighbridge::tosa
