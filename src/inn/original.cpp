#include "inn/original.hpp"

#include "query/region.hpp"

namespace cinch {
namespace {

Query outputs_on(const Graph& graph, const std::vector<Interval>& box) {
  Query region{.inputs = graph.input_size(), .outputs = graph.output_size()};
  add_box(region.formula, box);
  for (Index output = 0; output < region.outputs; ++output) {
    region.forms.push_back({{{region.inputs + output, 1}}});
    region.formula.atoms.push_back({output, kInfinity});
  }
  return region;
}

}  // namespace

Original::Original(const Graph& graph, const std::vector<Interval>& box)
    : query_(outputs_on(graph, box)),
      proof_(graph, query_, box),
      chain_(as_chain(proof_.program(), box)) {}

Original::Survey Original::survey(Goal& goal, const Schedule& schedule, Runtime& runtime) {
  const Program& program = proof_.program();
  Survey survey{.blame = std::vector<double>(program.inputs())};
  const auto observe = [&](const Dual& dual, int lane, const Question& /*question*/) {
    dual.for_each_input(lane, [&](Index input, double coefficient) {
      survey.blame[input] += std::abs(coefficient) * goal.box()[input].width();
    });
  };
  Precision precision = Precision::float32;
  if (!Propagation(runtime).run(goal, enclosure_,
                                {.schedule = schedule, .parallel = false, .every_neuron = true},
                                precision, observe)) {
    return survey;
  }

  // The engine leaves a neuron that is always on with the range from intervals. Here that range
  // holds back the merged network's growth, so it is worth a pass.
  std::vector<Question> questions;
  for (Index id = 2; id < program.layers(); ++id) {
    for (Index i = 0; i < chain_[id].size() && chain_[id].is_relu(); ++i) {
      const Index neuron = program.first_neuron(id) + i;
      if (goal.ranges()[neuron].lo < 0) continue;
      for (const bool upper : {false, true}) questions.push_back({&goal, kNoIndex, neuron, upper});
    }
  }
  tighten(goal, enclosure_, questions, {schedule, precision, false}, runtime);
  for (Index id = 0; id < program.layers(); ++id) {
    const auto ranges = goal.ranges().subspan(program.first_neuron(id), chain_[id].size());
    survey.ranges.emplace_back(ranges.begin(), ranges.end());
  }
  return survey;
}

Abstraction Original::abstract(const Merging& merging, std::uint64_t seed, Runtime& runtime) {
  constexpr int kGroups = 8;
  const Labels labels = read_labels(merging, chain_);
  Goal root = take_root();
  Abstraction abstraction(chain_, chain_[0].known,
                          merging.plain ? NeuronRanges() : survey(root, kThorough, runtime).ranges);
  abstraction.choose(merging, kGroups, labels, seed);
  return abstraction;
}

}  // namespace cinch
