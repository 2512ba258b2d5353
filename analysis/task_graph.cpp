#include "analysis/task_graph.h"

#include <tbb/flow_graph.h>
#include <tbb/parallel_for.h>

#include "analysis/workers.h"

namespace weighbridge {
namespace {

// What a piece costs beyond its values, in values: it keeps runs of tiny tensors as short as any other run.
constexpr std::uint64_t kPieceOverhead = 2048;
// Finished runs wait for their turn to merge. This bounds the memory that they hold.
constexpr std::size_t kRunsInFlightPerThread = 4;

struct Run {
  std::size_t number = 0;
  std::span<const Piece> pieces;
  std::uint64_t values = 0;
  std::function<void()> merge;
};

std::vector<Piece> cut_into_pieces(std::span<const Extent> extents) {
  std::vector<Piece> pieces;
  pieces.reserve(extents.size());
  for (std::size_t item = 0; item < extents.size(); ++item) {
    const auto [values, piece_values] = extents[item];
    for (std::uint64_t first = 0; first < values; first += piece_values) {
      pieces.push_back({item, first, std::min(piece_values, values - first)});
    }
  }
  return pieces;
}

Run take_run(std::span<const Piece>& pieces, std::size_t number) {
  Run run{number};
  std::size_t taken = 0;
  while (taken < pieces.size() && run.values + taken * kPieceOverhead < kPieceValues / 2) {
    run.values += pieces[taken++].count;
  }
  run.pieces = pieces.first(taken);
  pieces = pieces.subspan(taken);
  return run;
}

}  // namespace

void run_task_graph(Job& job, std::span<const Extent> extents,
                    const std::function<std::function<void()>(std::span<const Piece>)>& reduce) {
  for (const Extent& extent : extents) job.plan(extent.values);
  const std::vector<Piece> pieces = cut_into_pieces(extents);
  const auto reduce_run = [&](Run run) {
    job.stop_if_cancelled();
    run.merge = reduce(run.pieces);
    job.advance(run.values);
    return run;
  };

  // One run is not worth starting threads for.
  std::span<const Piece> left = pieces;
  if (const Run only = take_run(left, 0); left.empty()) return reduce_run(only).merge();

  start_workers();
  namespace flow = tbb::flow;
  left = pieces;
  std::size_t runs = 0;
  // Isolated: a thread that waits here must not pick up another job's work while it holds a lock.
  tbb::this_task_arena::isolate([&] {
    const auto threads = static_cast<std::size_t>(tbb::this_task_arena::max_concurrency());
    flow::graph graph;
    flow::input_node<Run> cut(graph, [&](tbb::flow_control& control) {
      if (left.empty()) control.stop();
      return take_run(left, runs++);
    });
    flow::limiter_node<Run> limit(graph, kRunsInFlightPerThread * threads);
    flow::function_node<Run, Run> reduce_node(graph, flow::unlimited, reduce_run);
    flow::sequencer_node<Run> order(graph, [](const Run& run) { return run.number; });
    flow::function_node<Run> merge(graph, flow::serial, [](const Run& run) { run.merge(); });
    flow::make_edge(cut, limit);
    flow::make_edge(limit, reduce_node);
    flow::make_edge(reduce_node, order);
    flow::make_edge(order, merge);
    flow::make_edge(merge, limit.decrementer());
    cut.activate();
    graph.wait_for_all();
    // An enclosing task that failed cancels this graph without an exception.
    if (graph.is_cancelled()) fail(Failure::Cancelled, "the job was cancelled");
  });
}

void run_in_parallel(Job& job, std::size_t count, const std::function<void(std::size_t)>& work) {
  const auto step = [&](std::size_t index) {
    job.stop_if_cancelled();
    work(index);
  };
  if (count == 1) return step(0);
  if (count == 0) return;
  start_workers();
  tbb::this_task_arena::isolate([&] {
    tbb::task_group_context context(tbb::task_group_context::isolated);
    tbb::parallel_for(std::size_t{0}, count, step, context);
  });
}

}  // namespace weighbridge
