#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "analysis/job.h"

namespace weighbridge {

// Values in a piece of work: large against the cost of a task, small against a tensor worth sharing out.
inline constexpr std::uint64_t kPieceValues = std::uint64_t{1} << 21;

// Something to work through, such as a tensor.
struct Extent {
  std::uint64_t values;
  std::uint64_t piece_values = kPieceValues;  // It is cut at multiples of this.
};

struct Piece {
  std::size_t item;  // Index of its Extent.
  std::uint64_t first;
  std::uint64_t count;
};

// Runs the flow graph cut -> reduce -> merge in the caller's arena. `reduce` gets runs of pieces of about equal
// weight, in parallel, and returns the merge step for that run. Those are called one at a time and in order, so the
// thread count never changes a result. Extents without values have no piece.
void run_task_graph(Job& job, std::span<const Extent> extents,
                    const std::function<std::function<void()>(std::span<const Piece>)>& reduce);

// merge(piece, reduce(piece)) for every piece: `reduce` in parallel, `merge` serially and in order.
template <class Reduce, class Merge>
void reduce_pieces(Job& job, std::span<const Extent> extents, const Reduce& reduce, const Merge& merge) {
  using Partial = std::invoke_result_t<Reduce, const Piece&>;
  run_task_graph(job, extents, [&](std::span<const Piece> pieces) -> std::function<void()> {
    auto partials = std::make_shared<std::vector<Partial>>();
    partials->reserve(pieces.size());
    for (const Piece& piece : pieces) partials->push_back(reduce(piece));
    return [&merge, pieces, partials] {
      for (std::size_t i = 0; i < pieces.size(); ++i) merge(pieces[i], std::move((*partials)[i]));
    };
  });
}

// work(0) ... work(count - 1) in parallel, for steps that are not a pass over values. They may nest.
void run_in_parallel(Job& job, std::size_t count, const std::function<void(std::size_t)>& work);

}  // namespace weighbridge
