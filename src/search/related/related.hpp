#pragma once

#include "search/ranges/family.hpp"
#include "search/solver.hpp"

namespace cinch {

/// `solve`, for a family of one graph that may hold several networks of one structure. It then
/// bounds their differences or their derivative, where that promises more than bounding each alone.
Result solve_related(Family& family, const Query& query, const Options& options, Runtime& runtime,
                     const Approach& approach);

}  // namespace cinch
