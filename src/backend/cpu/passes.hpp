// The passes on the processor, in the best instruction set that the processor has.
#pragma once

#include "backend/buffers.hpp"
#include "backend/cpu/crew.hpp"

namespace cinch::backend {

/// The crew may be null.
template <class Buffers>
void run_on_cpu(const Plan& plan, Buffers& buffers, Passes passes, Crew* crew);

/// Adds the products of a `plan_spread` to `sums`, reading the slots of `sources`, by term.
void spread(const Plan& plan, std::span<const Lanes<double>* const> sources,
            std::span<Lanes<double>> sums);

/// The score that `kScore` would give one neuron in one lane.
double score_of(const Tents& tents, double multiplier, double value);

}  // namespace cinch::backend
