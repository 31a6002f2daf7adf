#pragma once

#include <span>

#include "bound/ascent.hpp"

namespace cinch {

/// Tightens the ranges of some unstable neurons of one layer by branch and bound, with each bound
/// as the objective of its own search. Those make `splits` splits on average, more where an end of
/// a range matters more, and fewer if their parts would not fit in `memory` bytes.
///
/// This goes beyond any linear relaxation, which deep dense networks need: their early layers'
/// slack multiplies in each layer after. It takes the place of a MILP for each neuron.
void search_ranges(Goal& goal, const Enclosure& enclosure, std::span<const Index> neurons,
                   double splits, Runtime& runtime, std::size_t memory = std::size_t{1} << 30,
                   const Schedule& per_split = {2, 1, 0.9, 0.3});

}  // namespace cinch
