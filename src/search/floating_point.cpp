#include "search/floating_point.hpp"

#include <fmt/format.h>

#include <optional>

#include "bound/execution.hpp"
#include "query/cases.hpp"

namespace cinch {

Result in_floating_point(const Graph& graph, const Query& query, Options options,
                         const RealSolver& solve) {
  options.arithmetic = Semantics::real;
  std::optional<Graph> runs;
  std::string obstacle;
  try {
    if (const auto hull = input_hull(query)) runs = with_rounding(graph, *hull);
  } catch (const MayOverflow& error) {
    obstacle = error.what();
    if (options.on_warning) options.on_warning(obstacle + ", so no proof is possible");
  }
  Result result = solve(runs ? *runs : graph, options);
  result.arithmetic = arithmetic_of(graph.precision);
  if (obstacle.empty()) return result;
  result.progress.proven_margin.reset();
  if (result.verdict == Verdict::unsat) {
    result.verdict = Verdict::unknown;
    result.reason = fmt::format("it holds in real arithmetic, but {}", obstacle);
  }
  return result;
}

}  // namespace cinch
