#pragma once

#include "search/ranges/family.hpp"
#include "search/solver.hpp"

namespace cinch {

/// `solve`, for all the networks of a family and for every method. The approach is only used
/// where this is one call of `solve`.
Result decide(Family& family, const Query& query, const Options& options, Runtime& runtime,
              const Approach& approach = {});

}  // namespace cinch
