#pragma once

#include <cstdint>
#include <vector>

#include "bound/goal.hpp"

namespace cinch {

/// Which neurons are worth a back-substitution of their own. It affects only tightness and speed.
///
/// None is if the query's forms do not depend on it. Nor is one in a layer that merely repeats a
/// few values many times, as a product of matrices does: those values are bounded instead.
class Focus {
 public:
  explicit Focus(const Program& program);

  /// Sets `neurons` to those of the layer to bound, in the order of `find_unstable`.
  void find(const Goal& goal, Index layer, std::vector<Index>& neurons) const;

 private:
  enum class Worth : std::uint8_t { none, if_unstable, always };

  void mark_sources(const Program& program, Index layer, Worth worth);

  std::vector<Worth> worth_;  ///< By neuron.
};

}  // namespace cinch
