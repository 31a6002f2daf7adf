// Trusted: graphs that carry, beside a network's values, how far another's are from them.
#pragma once

#include <vector>

#include "search/related/pairing.hpp"

namespace cinch {

/// A graph with the same outputs wherever the query's own atoms hold. It computes each node that
/// has a partner as that one plus their difference, which relaxations then bound as a whole.
Graph by_differences(const Graph& graph, const Pairing& pairing, const Query& query);

/// The derivative of a sum of nodes, at a point and in a direction.
struct Derivative {
  struct Term {
    Index node;
    Index element;
    double coefficient;
  };
  /// An element of the point, and the two inputs of the query that it lies between.
  struct Axis {
    Index from;
    Index to;
    Index point;  ///< This and the next are inputs of the derivative's graph.
    Index direction;
  };

  Graph graph;  ///< It has one output.
  std::vector<Axis> axes;
};

/// The nodes must be twins of their partners. So the sum less that of the partners is the integral
/// of the derivative along the line from each `from` to its `to`, if `is_integrable` there.
Derivative differentiate(const Graph& graph, const Pairing& pairing,
                         std::span<const Derivative::Term> terms);

/// Whether no activation can jump or meet a pole on a box of the derivative's inputs.
bool is_integrable(const Derivative& derivative, std::span<const Interval> box);

}  // namespace cinch
