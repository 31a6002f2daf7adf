// Trusted: the model's own rounding, as radii on its weights.
#pragma once

#include <span>

#include "cinch/arithmetic.hpp"
#include "cinch/error.hpp"
#include "graph/graph.hpp"

namespace cinch {

/// Interval arithmetic cannot show that a run stays finite.
class MayOverflow : public Error {
 public:
  using Error::Error;
};

/// A graph with the same inputs and outputs, which has every floating-point run of the model.
///
/// Sound: take a real input in `box`, round it to the model's precision, and run the model as
/// docs/floating-point.md allows. No value overflows, and the outputs are those of the result on
/// the real input, for some weights within its radii and biases within their intervals, chosen
/// afresh wherever they are used. Throws `MayOverflow`, or `Error` for an `unknown` execution.
Graph with_rounding(const Graph& graph, std::span<const Interval> box);

inline Arithmetic arithmetic_of(Precision precision) {
  return precision == Precision::float32 ? Arithmetic::float32 : Arithmetic::float64;
}

}  // namespace cinch
