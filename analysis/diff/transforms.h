// Finding what was done to the tensors of a pair. Each search takes measured pairs, leaves alone those that are
// explained or plainly close, and replaces the others by what fits better.
#pragma once

#include <functional>
#include <span>

#include "analysis/diff/conventions.h"
#include "analysis/diff/pairing.h"

namespace weighbridge::diff {

// Further apart than any small change makes two tensors, and than their types explain.
bool is_far_apart(const Pair& pair);

struct LayoutFit {
  Layout layout;
  double distance;  // Between samples.
  bool is_telling;
};

// Of two operands of one size.
LayoutFit best_layout(const Operand& a, const Operand& b, std::span<const std::uint64_t> head_counts = {});

// Gives a layout to each comparable pair that has none. It reads a sample at most.
void lay_out(Job& job, std::span<Pair> pairs, const Conventions& conventions);

// Measures what `propose` makes of each pair that `is_wanted`, and keeps each trial that `is_better` than the pair.
void try_alternatives(Job& job, std::span<Pair> pairs, const std::function<bool(const Pair&)>& is_wanted,
                      const std::function<std::vector<Pair>(const Pair&)>& propose,
                      const std::function<bool(const Pair& trial, const Pair& pair)>& is_better);

void search_layouts(Job& job, std::span<Pair> pairs, const Conventions& conventions);
// A norm's +1, and Mamba's -exp.
void search_functions(Job& job, std::span<Pair> pairs);
void search_scales(Job& job, std::span<Pair> pairs);
// Unscaled integer biases have the factors of their weights, times one of their own.
void search_bias_scales(Job& job, Pairing& pairing);
// Batch normalizations that only one side has may be folded into the other's weights and biases.
void search_batch_norms(Job& job, Pairing& pairing);

// The side whose integers have no scale while the other's values are real, if there is one.
std::optional<Which> unscaled_side(const Pair& pair);
// The axes along which a pair may have a factor for each channel.
std::vector<std::size_t> channel_axes(const Pair& pair);
// For each index of `axis`, the factor that brings `side` closest to the other.
std::vector<float> fitted_factors(Job& job, const Pair& pair, std::size_t axis, Which side);

}  // namespace weighbridge::diff
