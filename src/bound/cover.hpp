// Trusted: branching on the side, whose outcome becomes a fact about the goal it started from.
#pragma once

#include <memory>
#include <vector>

#include "bound/goal.hpp"

namespace cinch {

/// A try at a goal, or at one of its clauses, which may be given up at no cost to the goal.
class Attempt {
 public:
  explicit Attempt(const Goal& goal, Index clause = kNoIndex);

  /// A copy of the goal, with that clause alone. It shares the goal's enclosure.
  [[nodiscard]] Goal take() { return std::move(copy_); }
  /// Refutes the goal's clauses if the copy, and all that it was divided into, are closed.
  void conclude(Goal& goal) const;
  /// Gives each clause its least margin in `parts`, which must be all that is open of the copy.
  void conclude(Goal& goal, std::span<const Goal* const> parts) const;

 private:
  friend class Proof;

  Scope scope_;
  Goal copy_;
  std::shared_ptr<const Goal::Ledger> ledger_;
};

/// Divides a goal into parts to bound one neuron: the weakest of their bounds holds for the whole.
class Cover {
 public:
  Cover(const Goal& goal, Index neuron, bool upper);

  [[nodiscard]] std::size_t size() const { return parts_.size(); }
  /// The parts share the goal's enclosure. Splitting one invalidates these references.
  [[nodiscard]] const Goal& part(std::size_t index) const { return parts_[index]; }
  /// The bound in that part, times its direction.
  [[nodiscard]] double limit(std::size_t index) const { return limits_[index]; }
  [[nodiscard]] std::size_t weakest() const;
  [[nodiscard]] ProvenBound bound() const;

  void apply(std::size_t index, const ProvenBound& bound);
  /// One half takes the part's place, and the other comes last.
  void split(std::size_t index, const NeuronCut& cut);

 private:
  Scope scope_;
  Constraint constraint_;
  std::vector<Goal> parts_;
  std::vector<double> limits_;
};

}  // namespace cinch
