#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/graph.hpp"
#include "query/query.hpp"

namespace cinch {

class Runtime;

/// A property in words. It is violated by an input of a region that satisfies one of its clauses.
struct PropertySummary {
  std::size_t regions = 0;
  std::size_t clauses = 0;
  bool complete = true;                    ///< If not, there are more than were counted.
  std::vector<Interval> box;               ///< The first region. Empty if there is none.
  std::vector<std::string> inputs;         ///< Their names, if they are few.
  std::size_t free_inputs = 0;             ///< Of that box.
  std::vector<std::string> first_clauses;  ///< A few of that region's.
  /// Such as "Y_3 is the greatest output", if the clauses have so short a negation.
  std::optional<std::string> claim;
};

PropertySummary summarise(const Query& query);

/// What back-substitution makes of the first region that intervals leave open.
struct Prospect {
  struct LayerCount {
    std::string name;
    std::size_t neurons = 0;
    std::size_t unstable = 0;  ///< Those that are not linear on their proven ranges.
  };

  std::vector<LayerCount> layers;  ///< The nonlinear ones, after simplification.
  std::size_t open_clauses = 0;    ///< Of that region.
  std::optional<double> margin;    ///< The least proved for those.
  std::string strategy;            ///< What the default method would do, in words.
};

Prospect survey(const Graph& graph, const Query& query, Runtime& runtime);

}  // namespace cinch
