// The networks of a property, and its own arithmetic, as one graph.
#pragma once

#include <cstdint>
#include <vector>

#include "graph/graph.hpp"
#include "query/property.hpp"

namespace cinch {

struct Joined {
  Graph graph;
  Query query;  ///< Over the graph's inputs and outputs.
  /// By network, and by node of its own graph: the node here. Networks of one structure thus
  /// correspond place by place, and two that share an input tensor have one node for it.
  std::vector<std::vector<Index>> nodes;
  std::vector<Index> variables;  ///< By variable of the property: that of `query`.
};

enum class Sharing : std::uint8_t {
  none,
  equal_inputs,  ///< Inputs that are asserted equal, outside any choice, become one.
};

/// Takes a graph for each declared network, all of one precision. A graph's inputs are the
/// network's free tensors, and its outputs the others.
///
/// Sound: the solutions of the joined query are those of the property, variable by variable.
Joined join(const Property& property, std::vector<Graph> graphs, Sharing sharing);

}  // namespace cinch
