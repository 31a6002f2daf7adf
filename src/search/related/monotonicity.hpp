#pragma once

#include "search/ranges/inquiry.hpp"
#include "search/related/pairing.hpp"

namespace cinch {

/// Seeks to refute each clause by an atom that compares one network at two inputs. The margin of
/// such an atom is 0 where the inputs meet, so it is the derivative whose sign is proved.
///
/// Returns whether all are refuted. Where a derivative has the wrong sign, the inquiry gets leads.
bool refute_by_derivatives(const Graph& graph, const Pairing& pairing, Inquiry& inquiry,
                           Progress& progress);

}  // namespace cinch
