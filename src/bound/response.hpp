// Trusted: the relaxation rule for an activation's response to a move of its argument.
#pragma once

#include "bound/relaxation.hpp"
#include "graph/graph.hpp"

namespace cinch {

/// Holds `(f(b) - f(a)) / (b - a)` for all a and b in the range, and the derivative except at a
/// kink on its edge. The whole line if f may jump there, or be undefined.
Interval slopes(const Activation& function, Interval range);

/// The slopes of which the response of element i is a multiple of `move`.
Interval slopes(const Response& response, Index i, Interval argument, Interval move);

/// Planes for element i of a product or, if there is one, of its response.
///
/// An infinitesimal response is covered at a kink only with no move. That suffices along a path,
/// where the argument has a zero derivative at almost every time that it spends at the kink.
Relaxation relax_pair(const Response* response, Index i, Interval left, Interval right);

}  // namespace cinch
