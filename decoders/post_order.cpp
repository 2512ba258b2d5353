#include "decoders/post_order.h"

#include <algorithm>
#include <cstdint>
#include <numeric>

#include <fmt/core.h>

namespace weighbridge {

PostOrder post_order(const Edges& edges, const std::vector<std::size_t>& starts) {
  enum class State : std::uint8_t { New, Open, Done };
  std::vector<State> states(edges.size(), State::New);
  std::vector<std::size_t> next_edge(edges.size());
  std::vector<std::size_t> path;
  PostOrder result;
  const auto enter = [&](std::size_t vertex) {
    if (states[vertex] != State::New) return;
    states[vertex] = State::Open;
    path.push_back(vertex);
  };
  for (const std::size_t start : starts) {
    for (enter(start); !path.empty();) {
      const std::size_t vertex = path.back();
      if (next_edge[vertex] == edges[vertex].size()) {
        states[vertex] = State::Done;
        result.order.push_back(vertex);
        path.pop_back();
        continue;
      }
      const std::size_t target = edges[vertex][next_edge[vertex]++];
      if (states[target] == State::Open) {
        result.cycle.assign(std::find(path.begin(), path.end(), target), path.end());
        result.cycle.push_back(target);
        return result;
      }
      enter(target);
    }
  }
  return result;
}

PostOrder post_order(const Edges& edges) {
  std::vector<std::size_t> all(edges.size());
  std::iota(all.begin(), all.end(), 0);
  return post_order(edges, all);
}

std::string cycle_text(const std::vector<std::size_t>& cycle,
                       const std::function<std::string_view(std::size_t)>& name) {
  constexpr std::size_t kMaxShown = 12;
  std::string text;
  for (std::size_t i = 0; i + 1 < cycle.size() && i < kMaxShown; ++i) {
    text += fmt::format("{:.200} -> ", name(cycle[cycle.size() - 1 - i]));
  }
  if (cycle.size() > kMaxShown + 1) text += fmt::format("({} more) -> ", cycle.size() - kMaxShown - 1);
  return text + fmt::format("{:.200}", name(cycle.front()));
}

}  // namespace weighbridge
