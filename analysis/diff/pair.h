#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analysis/diff/layout.h"
#include "analysis/diff/measure.h"
#include "decoders/roles.h"

namespace weighbridge::diff {

enum class Which : std::uint8_t { A, B };

constexpr Which opposite(Which side) { return side == Which::A ? Which::B : Which::A; }
constexpr std::string_view letter(Which side) { return side == Which::A ? "A" : "B"; }

// Indices [first, first + size) of one axis of a fused or stacked tensor.
struct Section {
  std::size_t axis;
  std::uint64_t first;
  std::uint64_t size;
};

// A tensor, or a section of one.
struct Operand {
  std::size_t index;
  const Tensor* tensor;
  std::optional<Section> section;

  Shape shape() const;
  std::uint64_t count() const;
  // The section of `whole`, which has one value for each of the tensor's.
  ViewPtr cut(ViewPtr whole) const;
  ViewPtr values() const { return cut(tensor->values); }
  // As NumPy indexes it, such as ":,64:128". Empty for a whole tensor.
  std::string slice() const;
  // The name, with any slice in brackets.
  std::string label() const;
};

enum class MatchedBy : std::uint8_t { Rule, Name, NameMap, Graph, Content, Tied };

// A change of values that one side of a pair gets before it is compared.
struct Adjustment {
  enum class Kind : std::uint8_t {
    None,
    AddOne,
    NegatedExp,
    Scale,           // Fitted.
    BatchNorm,       // A weight times the factors of a batch normalization,
    BatchNormShift,  // and the bias that goes with that.
  };

  Kind kind = Kind::None;
  Which side = Which::B;
  std::optional<std::size_t> axis;  // With a factor for each of its indices.
  std::vector<float> factors;
  std::string source;  // The batch normalization's name.

  bool scales() const { return !factors.empty(); }
};

struct Pair {
  Operand a;
  Operand b;
  MatchedBy matched_by;
  std::optional<Layout> layout;  // Chosen by the time that it is measured, if it can be.
  Adjustment adjustment;
  Aligned aligned;
  std::optional<Measurement> measured;
  bool has_weak_evidence = false;  // Paired by values that are too few or too much alike to prove anything.

  const Operand& operand(Which side) const { return side == Which::A ? a : b; }
  Side& side(Which which) { return which == Which::A ? aligned.a : aligned.b; }
  const Side& side(Which which) const { return which == Which::A ? aligned.a : aligned.b; }
  bool is_comparable() const { return a.tensor->values && b.tensor->values && a.count() == b.count(); }
  bool is_identical() const;
  // What turns A into B, such as "transpose, scale 0.5". Empty for nothing.
  std::string transform() const;
};

// The same two tensors in `layout`, neither adjusted nor measured.
Pair laid_out(const Pair& pair, Layout layout);

// The pair in its layout with another adjustment, not measured. One that scales is applied here.
Pair adjusted(const Pair& pair, Adjustment adjustment);

// A view that owns its values.
ViewPtr held_values(std::vector<float> values);
std::vector<float> all_values(const View& view);

// work(0) ... work(count - 1), for a step that costs little for each pair: in parallel only when there are many.
void for_each_pair(Job& job, std::size_t count, const std::function<void(std::size_t)>& work);

// Measures the pairs that are laid out and not yet measured.
void measure_pending(Job& job, std::span<Pair> pairs);

}  // namespace weighbridge::diff
