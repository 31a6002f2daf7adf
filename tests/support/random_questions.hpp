// Random work for the dual.
#pragma once

#include <optional>
#include <vector>

#include "bound/dual.hpp"
#include "support/awkward.hpp"

namespace cinch {

inline std::optional<NeuronCut> random_cut(Rng& rng, const Goal& goal, const Enclosure& enclosure) {
  if (enclosure.relaxed().empty()) return std::nullopt;
  const Index neuron = enclosure.relaxed()[rng.below(enclosure.relaxed().size())];
  const Index id = goal.program().layer_of(neuron);
  const Layer& layer = goal.program().layer(id);
  const int operand = layer.products && rng.one_in(2) ? 1 : 0;
  const Domain domain = goal.operands(neuron)[operand];
  const std::optional<Cut> cut =
      layer.products ? bisect(domain.range)
                     : choose_cut(layer.function(neuron - goal.program().first_neuron(id)), domain);
  if (!cut) return std::nullopt;
  return NeuronCut{.output = neuron, .operand = operand, .cut = *cut};
}

/// The leaves of a random tree of neuron splits.
inline std::vector<Goal> random_leaves(Rng& rng, Goal root, const Enclosure& enclosure) {
  std::vector<Goal> leaves;
  leaves.push_back(std::move(root));
  for (Index splits = rng.below(7); splits > 0; --splits) {
    Goal& leaf = leaves[rng.below(leaves.size())];
    const std::optional<NeuronCut> cut = random_cut(rng, leaf, enclosure);
    if (!cut) continue;
    auto [below, above] = std::move(leaf).split_neuron(*cut);
    leaf = std::move(below);
    leaves.push_back(std::move(above));
  }
  return leaves;
}

inline std::vector<Question> random_questions(Rng& rng, const std::vector<Goal>& goals) {
  std::vector<Question> questions(rng.between(1, kLanes));
  for (Question& question : questions) {
    question = {.goal = &goals[rng.below(goals.size())], .clause = 0};
    if (rng.one_in(2)) continue;
    question.clause = rng.pick({Index{0}, kNoIndex});
    question.neuron = rng.below(question.goal->program().neurons());
    question.upper = rng.one_in(2);
  }
  return questions;
}

/// A sum of a few values and outputs.
inline std::vector<SideRow::Term> random_form(Rng& rng, const Program& program) {
  std::vector<SideRow::Term> form(rng.between(1, 4));
  for (SideRow::Term& term : form) {
    const Index id = rng.below(program.layers());
    const Index neuron = program.first_neuron(id) + rng.below(program.layer(id).outputs());
    term = {.signal = {.neuron = neuron, .output = rng.one_in(2)},
            .coefficient = rng.one_in(8) ? awkward_value(rng) : rng.uniform(-1, 1)};
  }
  return form;
}

}  // namespace cinch
