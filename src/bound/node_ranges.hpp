// Trusted: the interval step on a graph that is not simplified.
#pragma once

#include <span>
#include <vector>

#include "graph/graph.hpp"

namespace cinch {

/// Encloses a node's elements, given the ranges of the nodes before it. An input's are left at 0.
std::vector<Interval> ranges_of(const Node& node, std::span<const std::vector<Interval>> known);

}  // namespace cinch
