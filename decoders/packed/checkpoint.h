#pragma once

#include <functional>
#include <string>
#include <unordered_set>
#include <vector>

#include "decoders/model.h"
#include "decoders/name_map.h"

namespace weighbridge::packed {

struct RealWeight {
  std::string dtype;  // Of the codes.
  Shape shape;
  ViewPtr values;
  Value::Map quantization;
};

// A model's stored tensors by name, and the weights derived from them so far.
class Checkpoint {
 public:
  Checkpoint(Model& model, const Value& settings);

  const Value& settings() const { return settings_; }  // quantization_config, or null.
  const Value::Map& metadata() const { return model_.metadata; }

  // What comes before `suffix`, which is not empty, in each name that ends with it.
  std::vector<std::string> prefixes_of(std::string_view suffix) const;
  const Tensor* find(std::string_view name);

  // `sources` starts with the codes, and may hold nulls for what is absent. Does nothing if those codes are absent or
  // taken. Where `unpack` throws Failure::Damaged, the weight is listed as unavailable for that reason.
  void derive(std::string logical_name, const std::vector<const Tensor*>& sources,
              const std::function<RealWeight()>& unpack);
  void warn_once(const std::string& warning);

  // Adds the derived weights to the model. Until then no Tensor moves.
  void finish();

 private:
  struct Derived {
    std::string logical_name;
    std::vector<std::size_t> sources;
    RealWeight weight;
    std::string unavailable;
  };

  void charge(const Tensor& source);

  Model& model_;
  const Value& settings_;
  std::vector<std::uint64_t> endings_;  // The last 8 letters of each name: every detector scans them all.
  NameMap<const Tensor*> by_name_;      // Filled on first use: most models pack nothing.
  std::unordered_set<const Tensor*> taken_;
  std::vector<Derived> derived_;
  std::optional<std::uint64_t> source_bytes_left_;
};

}  // namespace weighbridge::packed
