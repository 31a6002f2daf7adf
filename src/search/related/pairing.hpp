// Finds, in a graph that holds several networks, the nodes that correspond.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "graph/graph.hpp"
#include "query/query.hpp"

namespace cinch {

/// Partners have the same kind, size and activations, and their sources are partners in turn,
/// unless both only copy inputs. A node that two networks share is its own partner.
struct Pairing {
  std::vector<Index> partner;  ///< By node: one that is no later, or kNoIndex.
  /// By node: whether it is the same function as its partner, of the nodes that copy inputs.
  std::vector<bool> twin;
};

/// Pairs each output with the first earlier one of its structure. Nothing if no output has one.
std::optional<Pairing> pair_networks(const Graph& graph);

/// The query's input that each element of the node copies. Empty if the node does more.
std::vector<Index> copied_inputs(const Graph& graph, Index id);

bool same_layout(const LinearMap& a, const LinearMap& b);
/// Whether the true weights are equal, and not merely their enclosures.
bool same_weights(const LinearMap& a, const LinearMap& b);
bool same_bias(const Affine& a, const Affine& b);

/// The same function, with each maximum written with ReLUs.
Graph without_maxima(const Graph& graph);

/// What a conjunction of atoms says about the differences of inputs.
class InputSteps {
 public:
  struct Step {
    Interval range = Interval::whole();
    bool nonzero = false;
  };

  InputSteps(const Query& query, std::span<const Atom> atoms);

  /// Of `to - from`.
  [[nodiscard]] Step between(Index from, Index to) const;

 private:
  std::map<std::pair<Index, Index>, Step> steps_;
};

}  // namespace cinch
