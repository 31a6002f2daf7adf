#pragma once

#include "bound/goal.hpp"
#include "support/activations.hpp"
#include "support/reference.hpp"

namespace cinch {

inline bool meets(const Constraint& constraint, const Trace& values) {
  return values[constraint.neuron] * constraint.direction <= constraint.limit;
}

inline bool meets_splits(const Goal& goal, const Trace& values) {
  const Program& program = goal.program();
  for (const Split* split = goal.last_split(); split != nullptr; split = split->parent.get()) {
    if (!meets(split->constraint, values)) return false;
    const Index id = program.layer_of(split->output);
    if (program.layer(id).products) continue;
    const Activation& function =
        program.layer(id).function(split->output - program.first_neuron(id));
    const int piece = piece_at(function, values[split->output]);
    if (piece < split->operands[0].first_piece || piece > split->operands[0].last_piece)
      return false;
  }
  return true;
}

}  // namespace cinch
