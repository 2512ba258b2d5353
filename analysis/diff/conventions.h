#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/diff/pair.h"

namespace weighbridge::diff {

// What the converter between two formats is known to do to a pair. Where an answer is empty, nothing is known.
class Conventions {
 public:
  Conventions(const Model& a, const Model& b);

  std::optional<Layout> layout_of(const Pair& pair) const;
  // Whether the GGUF side of a norm has 1 added.
  std::optional<bool> adds_one(const Pair& pair) const;
  // The side that is GGUF, when just one is.
  std::optional<Which> gguf_side() const { return gguf_; }
  // Whose convention it is, to go into a sentence.
  std::string source() const;

  // As the files declare it for a Q or K projection; empty for any other pair.
  std::vector<std::uint64_t> head_counts(const Pair& pair) const;
  std::vector<std::uint64_t> head_counts() const;
  // The count in config.json for a Q or K projection, where the GGUF file declares another.
  std::optional<std::uint64_t> contradicted_head_count(const Pair& pair) const;

 private:
  bool is_hub_conversion(const Pair& pair) const;
  std::optional<Layout> gguf_layout(const Pair& pair) const;

  const Model& a_;
  const Model& b_;
  std::optional<Which> gguf_;
  std::string architecture_;
  std::uint64_t query_heads_ = 0;
  std::uint64_t key_heads_ = 0;
};

}  // namespace weighbridge::diff
