// Trusted: a Softmax keeps the order of its elements.
#pragma once

#include <optional>

#include "graph/graph.hpp"

namespace cinch {

/// If the outputs are one exact Softmax, a graph that stops before it. In real arithmetic any two
/// of its outputs then compare as the original's do.
std::optional<Graph> before_softmax(const Graph& graph);

}  // namespace cinch
