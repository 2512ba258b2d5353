#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "analysis/quantize/measure.h"
#include "api/json_writer.h"
#include "api/operation.h"
#include "api/text.h"

namespace weighbridge {

// Some schemes tried on the weights that a request names: what `quantize` reports and `plan` chooses from.
class Survey {
 public:
  // Takes "schemes", or `fallback` without any, and "match". Recent results are not measured again.
  Survey(const Request& request, std::span<const std::string_view> fallback);

  const std::vector<Scheme>& schemes() const { return schemes_; }
  // Weights are numbered from 0, in the model's order.
  std::size_t weights() const { return indices_.size(); }
  const Tensor& tensor(std::size_t weight) const { return model_.tensors[indices_[weight]]; }
  std::span<const Outcome> outcomes(std::size_t scheme) const { return *outcomes_[scheme]; }
  std::uint64_t values() const { return values_; }
  double bits_per_value(std::uint64_t bytes) const;

  // Each writes members into an object that is open.
  void write_summary(JsonWriter& json) const;
  void write_total(JsonWriter& json, const Outcome& total) const;
  void write_weight(JsonWriter& json, std::size_t scheme, std::size_t weight) const;

  // What was measured and what could not be.
  std::string summary_text() const;

 private:
  void select_weights(const std::string& glob);

  const Model& model_;
  std::vector<Scheme> schemes_;
  std::vector<std::size_t> indices_;
  std::vector<std::size_t> unavailable_;
  std::uint64_t values_ = 0;
  std::uint64_t stored_bytes_ = 0;
  std::vector<std::shared_ptr<const std::vector<Outcome>>> outcomes_;
};

// A table whose rows have cells of the caller's and then those of an outcome.
class OutcomeTextTable {
 public:
  explicit OutcomeTextTable(std::vector<TextTable::Column> leading);

  void add_row(std::vector<std::string> leading, const Outcome& outcome, std::uint64_t values);
  std::string render(std::size_t width) const { return table_.render(width); }

 private:
  TextTable table_;
};

// The rows of a table to show, by the parameter "top": those with the lowest SQNR, after any with new non-finite
// values.
std::vector<std::size_t> worst_first(const Request& request, std::span<const Outcome> outcomes);

}  // namespace weighbridge
