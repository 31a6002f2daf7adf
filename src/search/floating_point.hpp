#pragma once

#include <functional>

#include "cinch/verify.hpp"
#include "graph/graph.hpp"
#include "query/query.hpp"

namespace cinch {

/// Decides a query in real arithmetic. A proof must be about `runs`, and a witness about the model.
using RealSolver = std::function<Result(const Graph& runs, const Options& real)>;

/// Decides a query for every floating-point run of the graph, by one call of `solve`.
///
/// Where overflow cannot be ruled out, a counterexample may still be found, but no proof.
Result in_floating_point(const Graph& graph, const Query& query, Options options,
                         const RealSolver& solve);

}  // namespace cinch
