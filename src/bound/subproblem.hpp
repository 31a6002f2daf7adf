#pragma once

#include <memory>
#include <vector>

#include "bound/facts.hpp"
#include "query/query.hpp"

namespace cinch {

/// A goal as a plain value: show that no input of the case that meets the ranges, the rows and the
/// cuts satisfies one of the clauses.
struct Subproblem {
  struct Range {
    Index neuron;
    Interval range;
  };
  std::shared_ptr<Case> source;
  std::vector<Index> clauses;
  std::vector<Range> ranges;
  std::vector<SideRow> rows;
  std::vector<Constraint> cuts;
};

/// What a proof has left to another run, which may be on another machine.
struct Remainder {
  std::vector<Index> layer_sizes;  ///< Of the program whose neurons are meant.
  std::vector<Subproblem> subproblems;
};

}  // namespace cinch
