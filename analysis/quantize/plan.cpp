#include "analysis/quantize/plan.h"

#include <cmath>

#include "analysis/quantize/knapsack.h"
#include "analysis/task_graph.h"

namespace weighbridge {
namespace {

constexpr std::size_t kFrontierPoints = 200;

double decibels(Exact noise, Exact signal) {
  return noise == 0 ? INFINITY : static_cast<double>(10 * std::log10(signal / noise));
}

bool anything(std::size_t /*scheme*/, std::size_t /*tensor*/) { return true; }

class Planner {
 public:
  // No scheme may hide an error by turning a value into NaN or infinity, unless all do. With `keeps_nonfinite`, a
  // tensor's own NaN and infinities must survive too, where a scheme can do that.
  Planner(const OutcomeTable& outcomes, Objective objective, bool keeps_nonfinite) : outcomes_(outcomes) {
    Exact values = 0;
    for (std::size_t tensor = 0; tensor < outcomes.front().size(); ++tensor) {
      Demands& demands = tensors_.emplace_back();
      for (const auto& scheme : outcomes) {
        const Comparison& error = scheme[tensor].error;
        if (error.finite > demands.finite) demands.squares = error.a_squares;
        demands.finite = std::max(demands.finite, error.finite);
        demands.keeps_nonfinite = demands.keeps_nonfinite || (keeps_nonfinite && error.nonfinite_changed == 0);
      }
      squares_ += demands.squares;
      values += demands.finite;
    }
    for (Demands& demands : tensors_) {
      if (demands.squares == 0) continue;
      demands.factor = objective == Objective::Model ? 1 / squares_ : demands.finite / (values * demands.squares);
    }
  }

  std::optional<Plan> plan(Job& job, Budget budget, const Advice& advice) const {
    const bool limits_size = budget.kind == Budget::Kind::MostBytes;
    const Knapsack by_size = knapsack(true, advice);
    std::optional<std::vector<std::uint32_t>> schemes;
    std::optional<Assignment> single;
    std::vector<FrontierPoint> points;
    run_in_parallel(job, 2, [&](std::size_t task) {
      if (task == 0) {
        // A little under the limit, since the search adds the errors up in another order.
        schemes = limits_size ? by_size.solve(job, budget.amount)
                              : knapsack(false, advice).solve(job, std::pow(10, -budget.amount / 10) * (1 - 1e-6));
      } else {
        single = best_single(budget);
        points = frontier(by_size);
      }
    });
    std::optional<Assignment> chosen = schemes ? std::optional(assignment(*schemes)) : single;
    if (!chosen) return std::nullopt;
    if (single && is_better(*single, *chosen, budget)) chosen = single;
    return Plan{std::move(*chosen), single, std::move(points)};
  }

  [[noreturn]] void refuse(Budget budget) const {
    const std::vector<FrontierPoint> reach = frontier(knapsack(true, anything));
    if (budget.kind == Budget::Kind::MostBytes) {
      fail(Failure::BadRequest,
           "no plan fits in {:.0f} bytes: the smallest with these schemes takes {}. Allow more, or add a narrower "
           "scheme",
           budget.amount, reach.front().bytes);
    }
    fail(Failure::BadRequest,
         "no plan reaches {} dB: the best with these schemes has {:.2f}. Ask for less, or add a wider scheme",
         budget.amount, decibels(reach.back().relative_squares, 1));
  }

 private:
  // What a scheme must leave of a tensor, and what its error weighs.
  struct Demands {
    std::uint64_t finite = 0;
    bool keeps_nonfinite = false;
    Exact squares = 0;
    Exact factor = 0;
  };

  bool allows(std::size_t scheme, std::size_t tensor) const {
    const Comparison& error = outcomes_[scheme][tensor].error;
    return tensors_[tensor].keeps_nonfinite ? error.nonfinite_changed == 0 : error.finite == tensors_[tensor].finite;
  }
  Exact noise(std::size_t scheme, std::size_t tensor) const { return outcomes_[scheme][tensor].error.error_squares; }
  double cost(std::size_t scheme, std::size_t tensor) const {
    return static_cast<double>(noise(scheme, tensor) * tensors_[tensor].factor);
  }

  // Weights are bytes and costs are errors, or the other way round.
  Knapsack knapsack(bool weighs_bytes, const Advice& advice) const {
    std::vector<std::vector<Knapsack::Option>> items(tensors_.size());
    for (std::size_t tensor = 0; tensor < items.size(); ++tensor) {
      items[tensor].reserve(outcomes_.size());
      bool has_advice = false;
      for (std::size_t scheme = 0; scheme < outcomes_.size(); ++scheme) {
        has_advice = has_advice || (allows(scheme, tensor) && advice(scheme, tensor));
      }
      for (std::uint32_t scheme = 0; scheme < outcomes_.size(); ++scheme) {
        if (!allows(scheme, tensor) || (has_advice && !advice(scheme, tensor))) continue;
        Knapsack::Option option{static_cast<double>(outcomes_[scheme][tensor].bytes), cost(scheme, tensor), scheme};
        if (!weighs_bytes) std::swap(option.weight, option.cost);
        items[tensor].push_back(option);
      }
    }
    return Knapsack(std::move(items));
  }

  Assignment assignment(std::vector<std::uint32_t> schemes) const {
    Assignment result{std::move(schemes)};
    for (std::size_t tensor = 0; tensor < tensors_.size(); ++tensor) {
      result.total.merge(outcomes_[result.schemes[tensor]][tensor]);
      result.relative_squares += cost(result.schemes[tensor], tensor);
    }
    return result;
  }

  static bool is_better(const Assignment& a, const Assignment& b, Budget budget) {
    if (budget.kind == Budget::Kind::MostBytes) {
      return std::pair(a.relative_squares, a.total.bytes) < std::pair(b.relative_squares, b.total.bytes);
    }
    return std::pair(a.total.bytes, a.relative_squares) < std::pair(b.total.bytes, b.relative_squares);
  }

  std::optional<Assignment> best_single(Budget budget) const {
    std::optional<Assignment> best;
    for (std::uint32_t scheme = 0; scheme < outcomes_.size(); ++scheme) {
      bool is_allowed = true;
      for (std::size_t tensor = 0; tensor < tensors_.size(); ++tensor) is_allowed &= allows(scheme, tensor);
      if (!is_allowed) continue;
      Assignment single = assignment(std::vector(tensors_.size(), scheme));
      const bool fits = budget.kind == Budget::Kind::MostBytes
                            ? static_cast<double>(single.total.bytes) <= budget.amount
                            : decibels(single.relative_squares, 1) >= budget.amount;
      if (fits && (!best || is_better(single, *best, budget))) best = std::move(single);
    }
    return best;
  }

  // Walks back from the most exact end, so that errors are only ever added. Keeps points evenly spread in size.
  std::vector<FrontierPoint> frontier(const Knapsack& by_size) const {
    std::vector<std::uint32_t> finest(tensors_.size());
    for (std::size_t tensor = 0; tensor < finest.size(); ++tensor) finest[tensor] = by_size.lightest(tensor).label;
    const std::uint64_t least_bytes = assignment(finest).total.bytes;
    for (const Knapsack::Step& step : by_size.steps()) finest[step.item] = step.to.label;
    const Assignment end = assignment(std::move(finest));
    const std::uint64_t spacing = divide_up(end.total.bytes - least_bytes, kFrontierPoints);
    Exact total_noise = end.total.error.error_squares;
    FrontierPoint point{end.total.bytes, decibels(total_noise, squares_), end.relative_squares};
    std::vector<FrontierPoint> points{point};
    for (auto step = by_size.steps().rbegin(); step != by_size.steps().rend(); ++step) {
      total_noise += noise(step->from.label, step->item) - noise(step->to.label, step->item);
      point.bytes -= static_cast<std::uint64_t>(step->to.weight - step->from.weight);
      point.relative_squares += step->from.cost - step->to.cost;
      if (points.back().bytes - point.bytes < spacing && point.bytes > least_bytes) continue;
      point.sqnr_db = decibels(total_noise, squares_);
      points.push_back(point);
    }
    return {points.rbegin(), points.rend()};
  }

  const OutcomeTable& outcomes_;
  std::vector<Demands> tensors_;
  Exact squares_ = 0;
};

}  // namespace

Plan make_plan(Job& job, const OutcomeTable& outcomes, Budget budget, Objective objective, const Advice& advice) {
  const Planner strict(outcomes, objective, true);
  if (auto plan = strict.plan(job, budget, advice)) return std::move(*plan);
  if (budget.kind == Budget::Kind::LeastSqnr) strict.refuse(budget);
  const Planner lenient(outcomes, objective, false);
  if (auto plan = lenient.plan(job, budget, anything)) return std::move(*plan);
  lenient.refuse(budget);
}

}  // namespace weighbridge
