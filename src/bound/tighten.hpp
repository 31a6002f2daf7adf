#pragma once

#include <functional>
#include <span>

#include "bound/ascent.hpp"

namespace cinch {

/// How to answer a batch of questions about neurons' bounds.
struct Tightening {
  /// Sees one lane, on any thread.
  using Hook = std::function<void(Dual& dual, int lane, const Question& question)>;

  Schedule schedule;
  Precision precision = Precision::float32;
  bool parallel = true;
  /// A tile ends with a pass in double precision if rounding costs a bound this share of its range.
  double promote_above = kInfinity;
  Hook before;  ///< May set where the ascent starts.
  Hook after;
};

/// Narrows the goal's ranges by the answers, and returns the sum of their charges for rounding.
double tighten(Goal& goal, const Enclosure& enclosure, std::span<const Question> questions,
               const Tightening& how, Runtime& runtime);

/// Sets `neurons` to those of the layer on whose ranges it is not linear. Neighbours in the list
/// depend on the same windows of earlier layers where they can.
void find_unstable(const Goal& goal, Index layer, std::vector<Index>& neurons);
/// Puts some of a layer's neurons in that order.
void sort_by_site(const Program& program, Index layer, std::vector<Index>& neurons);

}  // namespace cinch
